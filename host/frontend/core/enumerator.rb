# What an iterator returns when it has no block. There is no `next`, so all that it needs is a way to run the
# iterator again: a Proc that takes the block.
class Enumerator
  include Enumerable

  fields rerun: :any

  def self.produce(first)
    __enumerator do |block|
      value = first
      loop do
        block.call(value)
        value = yield value
      end
    end
  end

  def initialize(_size = nil, &generator)
    raise ArgumentError, "no block given" unless block_given?

    @rerun = proc { |block| generator.call(Prim.new(Yielder, block)) }
  end

  def each(&block) = block_given? ? @rerun.call(block) : self

  def with_index(offset = 0)
    return __enumerator { |block| with_index(offset, &block) } unless block_given?

    index = Prim.sub(offset ? Core.int(offset) : 0, 1)
    __each { |element| yield element, index = Prim.add(index, 1) }
  end

  def each_with_index(&block) = with_index(0, &block)
  def with_object(memo, &block) = each_with_object(memo, &block)
  def inspect = Core.outside_subset("Enumerator#inspect")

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

  # An Enumerator whose filters pass elements on one at a time.
  class Lazy < Enumerator
    def map = __lazy { |out| __each { |element| out.call(yield(element)) } }
    def select = __lazy { |out| __each { |element| out.call(element) if yield element } }
    def reject = select { |element| !yield(element) }
    def filter_map(&block) = map(&block).select { |value| value }
    def compact = reject { |element| element.nil? }
    def take_while = __lazy { |out| __each { |element| yield(element) ? out.call(element) : break } }
    alias collect map
    alias filter select
    alias find_all select

    def flat_map
      __lazy do |out|
        __each do |element|
          part = yield element
          Prim.is_a?(part, Array) || Prim.is_a?(part, Lazy) ? part.each(&out) : out.call(part)
        end
      end
    end
    alias collect_concat flat_map

    def take(count)
      wanted = Core.amount(count)
      __lazy do |out|
        taken = 0
        next if wanted == 0

        __each do |element|
          out.call(element)
          break if (taken += 1) == wanted
        end
      end
    end

    def drop(count)
      unwanted = Core.amount(count)
      __lazy do |out|
        seen = 0
        __each { |element| out.call(element) if (seen += 1) > unwanted }
      end
    end

    def drop_while
      __lazy do |out|
        dropping = true
        __each { |element| out.call(element) unless dropping &&= yield(element) }
      end
    end

    def uniq
      __lazy do |out|
        seen = {}
        __each { |element| out.call(element) if seen.__add?(block_given? ? yield(element) : element) }
      end
    end

    def with_index(offset = 0)
      __lazy do |out|
        eager.with_index(offset) do |element, index|
          yield element, index if block_given?
          out.call(block_given? ? element : [element, index])
        end
      end
    end

    def zip(*_others) = Core.outside_subset("Enumerator::Lazy#zip")
    def enum_for(...) = super.lazy
    alias to_enum enum_for
    def eager = Prim.new(Enumerator, @rerun)
    def force = to_a
    def lazy = self
  end
end

module Kernel
  intrinsic def __enumerator(&rerun) = Prim.new(Enumerator, rerun)

  def enum_for(name = :each, *arguments, **keywords)
    __enumerator { |block| Core.private_caller(name.to_sym).call(self, *arguments, **keywords, &block) }
  end
  alias to_enum enum_for
end

module Core
  def self.private_caller(name) = (@private_callers ||= {})[name] ||= Host.symbol_proc(name, true)
end

module Enumerable
  def lazy = __lazy { |block| each(&block) }
  def __lazy(&rerun) = Prim.new(Enumerator::Lazy, rerun)
end
