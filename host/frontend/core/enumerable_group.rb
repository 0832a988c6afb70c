# Enumerable: putting elements into groups.
module Enumerable
  def group_by
    return __enumerator(:group_by) { |block| group_by(&block) } unless block_given?

    groups = {}
    __each { |element| (groups[yield element] ||= []) << element }
    groups
  end

  def partition
    return __enumerator(:partition) { |block| partition(&block) } unless block_given?

    chosen = []
    others = []
    __each { |element| (yield(element) ? chosen : others) << element }
    [chosen, others]
  end

  def tally(counts = {})
    counts = Core.table(counts)
    Core.frozen(counts) if counts.frozen?
    __each { |element| counts[element] = Core.one_more(counts.fetch(element, 0)) }
    counts
  end

  def uniq(&block)
    seen = {}
    result = []
    each do |*values|
      element = values.size > 1 ? values : values[0]
      result << element if seen.__add?(block_given? ? values.__pass_on(&block) : element)
    end
    result
  end

  def zip(other = Prim.undefined, *more, &block)
    return __zip(Prim.undefined?(other) ? [] : [other, *more], &block) unless Prim.is_a?(other, Array) && more.empty?

    pairs = block_given? ? nil : []
    each_with_index { |element, i| block_given? ? yield([element, other[i]]) : pairs << [element, other[i]] }
    pairs
  end

  def __zip(others, &block)
    columns = others.map do |other|
      column = Prim.try(other, :to_ary)
      raise TypeError, "wrong argument type #{other.class} (must respond to :each)" unless column.respond_to?(:each)

      column
    end
    elements = to_a
    columns.map! { |column| Prim.is_a?(column, Array) ? column : column.enum_for(:each).take(elements.size) }
    rows = Array.new(elements.size) { |i| [elements[i], *columns.map { |column| column[i] }] }
    return rows unless block_given?

    rows.each(&block)
    nil
  end

  def each_slice(count)
    width = Core.int(count)
    raise ArgumentError, "invalid slice size" if width <= 0
    return __enumerator(:each_slice, width) { |block| each_slice(width, &block) } unless block_given?

    slice = []
    __each do |element|
      next if (slice << element).size < width

      full = slice
      slice = []
      yield full
    end
    yield slice unless slice.empty?
    self
  end

  def each_cons(count)
    width = Core.int(count)
    raise ArgumentError, "invalid size" if width <= 0
    return __enumerator(:each_cons, width) { |block| each_cons(width, &block) } unless block_given?

    window = []
    __each do |element|
      window.shift if window.size == width
      yield window.dup if (window << element).size == width
    end
    self
  end

  def slice_when
    Core.need_proc unless block_given?
    __enumerator do |block|
      run = []
      __each do |element|
        if !run.empty? && yield(run.last, element)
          block.call(run)
          run = []
        end
        run << element
      end
      block.call(run) unless run.empty?
      nil
    end.__measured(nil)
  end

  def chunk_while = block_given? ? slice_when { |before, after| !yield(before, after) } : Core.need_proc

  def slice_before(pattern = Prim.undefined)
    raise ArgumentError, "give either a pattern or a block" if Prim.undefined?(pattern) != block_given?

    __enumerator do |block|
      run = []
      __each do |element|
        if (block_given? ? yield(element) : pattern === element) && !run.empty?
          block.call(run)
          run = []
        end
        run << element
      end
      block.call(run) unless run.empty?
      nil
    end.__measured(nil)
  end

  def slice_after(pattern = Prim.undefined)
    raise ArgumentError, "give either a pattern or a block" if Prim.undefined?(pattern) != block_given?

    __enumerator do |block|
      run = []
      __each do |element|
        run << element
        next unless block_given? ? yield(element) : pattern === element

        block.call(run)
        run = []
      end
      block.call(run) unless run.empty?
      nil
    end.__measured(nil)
  end

  def chunk
    return __enumerator(:chunk) { |block| chunk(&block) } unless block_given?

    __enumerator do |block|
      keyed = __enumerator { |inner| __each { |element| inner.call([yield(element), element]) } }
      keyed.chunk_while { |before, after| before[0] == after[0] && before[0] != :_alone }.each do |run|
        key = run[0][0]
        next if key.nil? || key == :_separator
        raise "#{key.inspect} is reserved" if Symbol === key && key != :_alone && key.start_with?("_")

        block.call([key, run.map(&:last)])
      end
    end.__measured(nil)
  end
end

module Core
  intrinsic def self.one_more(count) = Prim.int?(count) ? Prim.add(count, 1) : insist(count, Integer) + 1
end
