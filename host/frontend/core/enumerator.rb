# What an iterator returns when it has no block: a Proc that runs the iterator again, and is given the block.
class Enumerator
  include Enumerable

  # `source`, `name` and `arguments` tell which call made it. The name is nil where that is not known. `measure` holds
  # the size, or a Proc for it, in an Array if the program gave one. The others serve `next`.
  fields rerun: :any, source: :any, name: :any, arguments: :any, measure: :any, cursor: :any, ahead: :any

  def self.produce(first = Prim.undefined, size: Float::INFINITY, &successor)
    Core.need_block("produce") unless block_given?
    start = Prim.undefined?(first) ? [] : [first]
    successor.__enumerator(:produce, *start) do |block|
      value = start.empty? ? yield : start[0]
      loop do
        block.call(value)
        value = yield value
      end
    end.__measured(size)
  end

  def initialize(size = nil, &generator)
    Core.need_proc unless block_given?
    size = Core.whole(size) unless size.nil? || size.respond_to?(:call) || size == Float::INFINITY

    @rerun = proc { |block| generator.call(Prim.new(Yielder, block)) }
    __measured(size)
  end

  def each(argument = Prim.undefined, *, &block)
    Core.outside_subset("Enumerator#each with arguments") unless Prim.undefined?(argument)
    block_given? ? @rerun.call(block) : self
  end

  def with_index(offset = 0)
    return __enumerator(:with_index, offset) { |block| with_index(offset, &block) } unless block_given?

    index = (offset.nil? ? 0 : Core.whole(offset)) - 1
    __each { |element| yield element, index += 1 }
  end

  def each_with_index(&block)
    block_given? ? with_index(0, &block) : __enumerator(:each_with_index) { |given| with_index(0, &given) }
  end

  def with_object(memo, &block)
    block_given? ? each_with_object(memo, &block) : __enumerator(:with_object, memo) { |given| with_object(memo, &given) }
  end

  def +(other) = chain(other)

  def inspect
    Core.outside_subset("`inspect` of this Enumerator") unless __knows_its_call?
    "#<Enumerator: #{@source.inspect}:#{__call_text}>"
  end

  def __call_text = @arguments.empty? ? @name : "#{@name}(#{@arguments.inspect[1...-1]})"

  # A method does not know by which of its aliases it was called, nor whether an argument was left out.
  def __knows_its_call?
    return false if !@name || !instance_of?(Enumerator) || Prim.is_a?(@source, Hash)

    !%i[map map! flat_map select select! find find_index then with_index produce].include?(@name) &&
      @arguments.none? { |value| value.nil? || Prim.is_a?(value, Hash) }
  end

  # The elements of several Enumerables, one after another.
  class Chain < Enumerator
    def initialize(*parts) = @source = parts
    def inspect = "#<#{self.class}: #{@source.inspect}>"

    def each(*arguments, &block)
      @source.each { |part| part.each(*arguments, &block) } if block_given?
      self
    end

    def size
      @source.sum do |part|
        count = part.size
        Prim.is_a?(count, Integer) ? count : (return count)
      end
    end

    unsupported %i[rewind]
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
  intrinsic def __enumerator(name = nil, *arguments, &rerun) = Prim.new(Enumerator, rerun, self, name, arguments)

  def enum_for(name = :each, *arguments, **keywords, &size)
    name = Core.symbol(name)
    __enumerator((name if keywords.empty?), *arguments) do |block|
      __send__(name, *arguments, **keywords, &block)
    end.__measured(size && proc { size.call(*arguments, **keywords) })
  end
  alias to_enum enum_for
end

module Enumerable
  def chain(*others) = Enumerator::Chain.new(self, *others)
end
