# What an iterator returns when it has no block. There is no `next`, so all that it needs is a way to run the
# iterator again: a Proc that takes the block.
class Enumerator
  include Enumerable

  fields rerun: :any

  def self.produce(first = Prim.undefined, size: nil)
    Core.need_block("produce") unless block_given?
    __enumerator do |block|
      value = Prim.undefined?(first) ? yield : first
      loop do
        block.call(value)
        value = yield value
      end
    end
  end

  def initialize(size = nil, &generator)
    Core.int(size) unless size.nil? || size.respond_to?(:call) || size == Float::INFINITY
    Core.need_proc unless block_given?

    @rerun = proc { |block| generator.call(Prim.new(Yielder, block)) }
  end

  def each(argument = Prim.undefined, *, &block)
    Core.outside_subset("Enumerator#each with arguments") unless Prim.undefined?(argument)
    block_given? ? @rerun.call(block) : self
  end

  def with_index(offset = 0)
    return __enumerator { |block| with_index(offset, &block) } unless block_given?

    index = (offset.nil? ? 0 : Core.whole(offset)) - 1
    __each { |element| yield element, index += 1 }
  end

  def each_with_index(&block) = with_index(0, &block)
  def with_object(memo, &block) = each_with_object(memo, &block)

  unsupported %i[inspect]

  # What `step` gives for numbers.
  class ArithmeticSequence < Enumerator
    unsupported %i[== === eql? hash to_s]

    class << self
      unsupported %i[new allocate]
    end

    def each(&block) = block_given? ? super && self : self
  end

  # What the block of `Enumerator.new` sends its elements to.
  class Yielder
    fields block: :any

    def yield(...) = @block.call(...)
    def to_proc = @block

    def <<(element)
      @block.call(element)
      self
    end
  end
end

module Kernel
  intrinsic def __enumerator(&rerun) = Prim.new(Enumerator, rerun)
  def __sequence(&rerun) = Prim.new(Enumerator::ArithmeticSequence, rerun)

  def enum_for(name = :each, *arguments, **keywords)
    __enumerator { |block| Core.private_caller(Core.symbol(name)).call(self, *arguments, **keywords, &block) }
  end
  alias to_enum enum_for
end

module Core
  def self.private_caller(name) = (@private_callers ||= {})[name] ||= Host.symbol_proc(name, true)
end
