# Clocks, for timing. There is no calendar.
class Time
  include Comparable

  fields nanoseconds: :int

  def self.now = Prim.new(Time, Host.now)

  def initialize
    @nanoseconds = Host.now
  end

  def -(other) = Prim.is_a?(other, Time) ? (@nanoseconds - other.__nanoseconds) / 1e9 : self + -other
  def +(seconds) = Prim.new(Time, @nanoseconds + (Core.float(seconds) * 1e9).round)
  def <=>(other) = Prim.is_a?(other, Time) ? @nanoseconds <=> other.__nanoseconds : nil

  def to_f = @nanoseconds / 1e9
  def to_i = @nanoseconds / 1_000_000_000
  def nsec = @nanoseconds % 1_000_000_000
  def usec = nsec / 1000
  def to_s = Core.outside_subset("Time#to_s")
  def inspect = Core.outside_subset("Time#inspect")

  def __nanoseconds = @nanoseconds
end

module Process
  # All three read the same clock.
  CLOCK_REALTIME = 0
  CLOCK_MONOTONIC = 1
  CLOCK_PROCESS_CPUTIME_ID = 2

  def self.clock_gettime(_clock, unit = :float_second)
    now = Host.now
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
