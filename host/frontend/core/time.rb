# Clocks, for timing. Dates are in calendar.rb.
class Time
  include Comparable

  # `zone` is `:local`, `:utc` or an offset in seconds. It is nil for a reading of the clock.
  fields nanoseconds: :any, zone: :any

  def self.now(**options) = options.empty? ? Prim.new(self, Core.now) : Core.outside_subset("Time.now with options")

  def initialize(*fields) = fields.empty? ? @nanoseconds = Core.now : __set(*fields)
  def -(other) = Prim.is_a?(other, Time) ? (@nanoseconds - other.__nanoseconds) / 1e9 : __later(-Core.nanoseconds(other))
  def +(seconds) = Prim.is_a?(seconds, Time) ? raise(TypeError, "time + time?") : __later(Core.nanoseconds(seconds))
  def __later(nanoseconds) = Prim.new(Time, @nanoseconds + nanoseconds, @zone)
  def <=>(other) = Prim.is_a?(other, Time) ? @nanoseconds <=> other.__nanoseconds : Core.reversed_order(self, other)

  def to_f = @nanoseconds / 1e9
  def to_i = @nanoseconds / 1_000_000_000
  def nsec = @nanoseconds % 1_000_000_000
  def usec = nsec / 1000
  def eql?(other) = Prim.is_a?(other, Time) && self == other
  def hash = @nanoseconds.hash
  def __nanoseconds = @nanoseconds
end

module Core
  # The clock, which `sleep` moves on.
  def self.now = Host.now + (@slept || 0)
  def self.pass_time(seconds) = @slept = (@slept || 0) + nanoseconds(seconds)

  def self.nanoseconds(seconds)
    real?(seconds) ? (seconds.to_r * 1_000_000_000).floor : raise(TypeError, "can't convert #{describe(seconds)} into an exact number")
  end
end

module Process
  # All three read the same clock.
  CLOCK_REALTIME = 0
  CLOCK_MONOTONIC = 1
  CLOCK_PROCESS_CPUTIME_ID = 2

  def self.clock_gettime(_clock, unit = :float_second)
    now = Core.now
    case unit
    when :float_second, nil then now / 1e9
    when :float_millisecond then now / 1e6
    when :float_microsecond then now / 1e3
    when :second then now / 1_000_000_000
    when :millisecond then now / 1_000_000
    when :microsecond then now / 1000
    when :nanosecond then now
    else raise ArgumentError, "unexpected unit: #{unit}"
    end
  end
end
