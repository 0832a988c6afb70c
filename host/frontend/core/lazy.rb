# An Enumerator whose filters pass elements on one at a time.
class Enumerator::Lazy < Enumerator
  def initialize(source, size = nil, &filter)
    Core.need_block("lazy new") unless block_given?
    super(size) { |out| source.each { |*values| filter.call(out, *values) } }
  end

  def __step(name, block, &rerun)
    Core.need_block("lazy #{name}") unless block
    name == :map ? __lazy(:map, &rerun) : __lazy(&rerun).__measured(nil)
  end

  def map(&block) = __step(:map, block) { |out| each { |*values| out.call(values.__pass_on(&block)) } }
  def select(&block) = __step(:select, block) { |out| __each { |element| out.call(element) if yield element } }
  def reject(&block) = __step(:reject, block) { |out| __each { |element| out.call(element) unless yield element } }
  def filter_map(&block) = block ? map(&block).select { |value| value } : Core.need_block("lazy filter_map")
  def compact = reject { |element| element.nil? }

  def take_while(&block)
    __step(:take_while, block) do |out|
      each { |*values| values.__pass_on(&block) ? out.call(values.__pack) : break }
    end
  end
  alias collect map
  alias filter select
  alias find_all select

  def flat_map(&block)
    __step(:flat_map, block) do |out|
      each do |*values|
        part = Prim.try(values.__pass_on(&block), :to_ary)
        is_list = Prim.is_a?(part, Array) || (part.respond_to?(:force) && part.respond_to?(:each))
        is_list ? part.each(&out) : out.call(part)
      end
    end
  end
  alias collect_concat flat_map

  def take(count)
    wanted = Core.to_take(count)
    __lazy(:take, wanted) do |out|
      taken = 0
      next if wanted == 0

      __each do |element|
        out.call(element)
        break if (taken += 1) == wanted
      end
    end
  end

  def drop(count)
    unwanted = Core.to_drop(count)
    __lazy(:drop, unwanted) do |out|
      seen = 0
      __each { |element| out.call(element) if (seen += 1) > unwanted }
    end
  end

  def drop_while(&block)
    __step(:drop_while, block) do |out|
      dropping = true
      each { |*values| out.call(values.__pack) unless dropping &&= values.__pass_on(&block) }
    end
  end

  def uniq
    __lazy do |out|
      seen = {}
      __each { |element| out.call(element) if seen.__add?(block_given? ? yield(element) : element) }
    end.__measured(nil)
  end

  def with_index(offset = 0)
    __lazy(:with_index) do |out|
      eager.with_index(offset) do |element, index|
        yield element, index if block_given?
        out.call(block_given? ? element : [element, index])
      end
    end
  end

  def grep(pattern, &block) = select { |element| pattern === element }.__then_map(&block)
  def grep_v(pattern, &block) = reject { |element| pattern === element }.__then_map(&block)
  def __then_map(&block) = block_given? ? map(&block) : self
  def each_with_index(&block) = with_index(0, &block)

  def zip(*others, &block)
    return super if block_given?

    others = others.map { |other| Prim.try(other, :to_ary) }
    others.each { |other| raise TypeError, "wrong argument type #{other.class} (must respond to :each)" unless other.respond_to?(:each) }
    __lazy(:map) do |out|
      columns = others.map { |other| other.enum_for(:each) }
      __each { |element| out.call([element, *columns.map { |column| Core.next_or_nil(column) }]) }
    end
  end

  def chain(...) = super.lazy

  # What an iterator gives without a block stays lazy.
  intrinsic def __enumerator(...) = __lazy(...)

  def enum_for(...) = eager.enum_for(...).lazy
  alias to_enum enum_for
  def eager = Prim.new(Enumerator, @rerun).__measured(proc { size })
  def force(...) = to_a(...)
  def lazy = self
end

module Enumerable
  def lazy = __lazy(:lazy) { |block| each(&block) }
  def __lazy(name = nil, *arguments, &rerun) = Prim.new(Enumerator::Lazy, rerun, self, name, arguments)
end

module Core
  def self.next_or_nil(elements)
    elements.next
  rescue StopIteration
    nil
  end
end
