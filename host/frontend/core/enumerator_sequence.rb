# What `step` gives for numbers when it has no block. Its arguments are nil if they were keywords.
class Enumerator::ArithmeticSequence < Enumerator
  fields first: :any, last: :any, step: :any, exclusive: :any

  class << self
    unsupported %i[new allocate]
  end

  def begin = @first
  def end = @last
  def step = @step
  def exclude_end? = @exclusive
  def each(&block) = block_given? ? super && self : self
  def __cursor = __replaying_cursor(self)
  def __parts = [@first, @last, @step, @exclusive]
  def ==(other) = Prim.is_a?(other, Enumerator::ArithmeticSequence) && __parts == other.__parts
  def hash = __parts.hash
  alias === ==
  alias eql? ==

  def inspect
    Core.outside_subset("`inspect` of what `step` gives for keywords") unless @arguments
    "(#{Prim.is_a?(@source, Range) ? "(#{@source.inspect})" : @source.inspect}.#{__call_text})"
  end
  alias to_s inspect

  def size
    return Float::INFINITY if @last.nil? || (@step.finite? && @last == @step * Float::INFINITY)
    return count if __parts.any?(Float)

    steps = (@last - @first).div(@step)
    steps < 0 ? 0 : @exclusive && @first + steps * @step == @last ? steps : steps + 1
  end

  def last(count = Prim.undefined)
    raise RangeError, "cannot get the last element of endless arithmetic sequence" if @last.nil?

    Core.outside_subset("`last` of a sequence of Floats") if __parts.any?(Float)
    length = size
    wanted = Prim.undefined?(count) ? 1 : Core.amount(count)
    tail = ([length - wanted, 0].max...length).map { |index| @first + index * @step }
    Prim.undefined?(count) ? tail.last : tail
  end
end

module Kernel
  def __sequence(arguments, first, last, step, exclusive, &rerun)
    Prim.new(Enumerator::ArithmeticSequence, rerun, self, :step, arguments, nil, nil, nil, first, last, step, exclusive)
  end
end
