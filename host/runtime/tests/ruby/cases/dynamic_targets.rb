# Hot dynamic calls whose name, target, `self` or method changes late.
class Counter
  def initialize = @total = 0
  def up(step) = @total += step
  def down(step) = @total -= step
  def method_missing(name, step) = name == :ghost ? @total += 2 * step : super
  def respond_to_missing?(name, _private) = name == :ghost
  define_method(:made) { |step| @total += 3 * step }
end

module Doubling
  def up(step) = super(2 * step)
end

counter, other = Counter.new, Counter.new
name, variable, target, body = :up, :@total, counter.method(:up), proc { |step| @total += step }
400.times do |i|
  name = :down if i == 100
  name = "ghost" if i == 130
  target = other.method(:made) if i == 160
  Counter.define_method(:made) { |step| @total += i - step } if i == 190
  Counter.define_method(:ghost) { |step| @total -= step } if i == 220
  counter.define_singleton_method(:made) { |step| super(step) + up(1) } if i == 250
  Counter.prepend(Doubling) if i == 280
  body = proc { |step| down(step) } if i == 310
  Counter.remove_method(:ghost) if i == 340
  variable = :@other if i == 370
  counter.send(name, i)
  target.call(1)
  [counter, other].each { |each| each.made(1) + each.ghost(1) + each.up(1) + each.instance_exec(i, &body) }
  p [counter, other].map { |each| each.instance_variable_get(variable) } if i % 30 == 29
end
