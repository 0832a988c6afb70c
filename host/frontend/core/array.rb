# Array: storage, indexing and the loops that programs spend their time in.
#
# The slots past `size` hold nil. `shift` changes a row in place, so `@slots` is read again after anything that can
# run the user's code.
class Array
  include Enumerable
  include Core::SingleValues

  fields size: :length, slots: :slots, frozen: :any

  def self.[](*elements) = new.__concat(elements)

  def initialize(size = 0, value = nil)
    return replace(size) if Prim.is_a?(size, Array)

    count = Core.length(size)
    @slots = Prim.new_slots(count, block_given? ? nil : value)
    @size = block_given? ? 0 : count
    return unless block_given?

    i = 0
    while Prim.lt(i, count)
      self << yield(i)
      i = Prim.plus(i, 1)
    end
  end

  def dup = Prim.exact?(self, Array) ? __part(0, @size) : super

  def __detach_from(original)
    @slots = original.__part(0, @size).__slots
  end

  intrinsic def __slots = @slots
  intrinsic def size = @size
  intrinsic def empty? = Prim.eq(@size, 0)
  intrinsic def to_ary = self
  alias length size
  alias deconstruct to_ary

  def to_a = Prim.exact?(self, Array) ? self : __part(0, @size)

  intrinsic def [](index, count = Prim.undefined)
    return __slice(Core.int(index), Core.int(count)) unless Prim.undefined?(count)
    return __index_by_other(index) unless Prim.int?(index)
    return Prim.slot(@slots, index) if Prim.below(index, @size)

    from_end = Prim.wrap_add(index, @size)
    Prim.slot(@slots, from_end) if Prim.below(from_end, @size)
  end
  alias slice []

  intrinsic def at(index) = self[Core.int(index)]

  def __index_by_other(index)
    return at(index) unless Prim.is_a?(index, Range)

    start = index.__start(@size)
    __slice(start, index.__count(start, @size)) if Prim.ge(start, 0)
  end

  def __slice(index, count)
    start = Prim.lt(index, 0) ? Prim.plus(index, @size) : index
    __part(start, count) if Prim.ge(start, 0) && Prim.le(start, @size) && Prim.ge(count, 0)
  end

  # A new Array of up to `limit` elements from `start`, which is at most `size`.
  def __part(start, limit)
    count = Prim.minus(@size, start)
    count = limit if Prim.lt(limit, count)
    slots = Prim.new_slots(count, nil)
    Prim.copy_slots(slots, 0, @slots, start, count)
    Prim.new(Array, count, slots)
  end

  intrinsic def []=(index, value, replacement = Prim.undefined)
    return __splice(Core.int(index), Core.int(value), replacement) unless Prim.undefined?(replacement)
    return __store(index, value) unless Prim.int?(index) && Prim.below(index, @size) && Prim.not(@frozen)

    Prim.set_slot(@slots, index, value)
    value
  end

  def __store(index, value)
    return __splice_range(index, value) if Prim.is_a?(index, Range)

    position = __position(Core.int(index))
    __resize(Core.most(@size, Core.length(position + 1)))
    Prim.set_slot(@slots, position, value)
    value
  end

  # Where an index that is written to points. It may be past the end.
  def __position(index)
    raise IndexError, "index #{index} too small for array; minimum: -#{@size}" if index < -@size

    index < 0 ? index + @size : index
  end

  intrinsic def first(count = Prim.undefined)
    return take(count) unless Prim.undefined?(count)

    Prim.slot(@slots, 0) if Prim.gt(@size, 0)
  end

  intrinsic def last(count = Prim.undefined)
    return drop(Core.most(@size - Core.amount(count), 0)) unless Prim.undefined?(count)

    Prim.slot(@slots, Prim.minus(@size, 1)) if Prim.gt(@size, 0)
  end

  def take(count) = __part(0, Core.amount(count))
  def drop(count) = __part(Core.least(Core.amount(count), @size), @size)

  intrinsic def <<(element)
    size = @size
    __grow(Prim.plus(size, 1)) if @frozen || Prim.eq(size, Prim.words(@slots))
    Prim.set_slot(@slots, size, element)
    @size = Prim.plus(size, 1)
    self
  end
  alias __push <<

  intrinsic def push(element = Prim.undefined, *more)
    self << element unless Prim.undefined?(element)
    Prim.eq(Prim.get(more, Array, :size), 0) ? self : __concat(more)
  end
  alias append push

  def pop(count = Prim.undefined)
    Core.frozen(self) if @frozen
    return slice!(Core.most(@size - Core.amount(count), 0), @size) unless Prim.undefined?(count)
    return nil if Prim.eq(@size, 0)

    @size = Prim.minus(@size, 1)
    element = Prim.slot(@slots, @size)
    Prim.set_slot(@slots, @size, nil)
    element
  end

  def shift(count = Prim.undefined)
    Core.frozen(self) if @frozen
    return Array.new(Core.least(Core.amount(count), @size)) { shift } unless Prim.undefined?(count)
    return nil if Prim.eq(@size, 0)

    element = Prim.slot(@slots, 0)
    @slots = Prim.drop_first_slot(@slots)
    @size = Prim.minus(@size, 1)
    element
  end

  def __concat(other)
    start = @size
    count = Prim.get(other, Array, :size)
    __resize(Prim.plus(start, count))
    Prim.copy_slots(@slots, start, Prim.get(other, Array, :slots), 0, count)
    self
  end

  # Adds nils, or drops elements, at the end.
  def __resize(size)
    __grow(size) if @frozen || Prim.gt(size, Prim.words(@slots))
    i = size
    while Prim.lt(i, @size)
      Prim.set_slot(@slots, i, nil)
      i = Prim.plus(i, 1)
    end
    @size = size
    self
  end

  def __grow(needed)
    Core.frozen(self) if @frozen
    capacity = Prim.lt(@size, 2) ? 4 : Prim.times(@size, 2)
    slots = Prim.new_slots(Prim.gt(needed, capacity) ? needed : capacity, nil)
    Prim.copy_slots(slots, 0, @slots, 0, @size)
    @slots = slots
  end

  def each
    return __enumerator { |block| each(&block) } unless block_given?

    i = 0
    while Prim.lt(i, @size)
      yield Prim.slot(@slots, i)
      i = Prim.plus(i, 1)
    end
    self
  end
  alias __each each

  def each_index
    return __enumerator { |block| each_index(&block) } unless block_given?

    i = 0
    while Prim.lt(i, @size)
      yield i
      i = Prim.plus(i, 1)
    end
    self
  end

  def each_with_index
    return __enumerator { |block| each_with_index(&block) } unless block_given?

    i = 0
    while Prim.lt(i, @size)
      yield Prim.slot(@slots, i), i
      i = Prim.plus(i, 1)
    end
    self
  end

  def reverse_each
    return __enumerator { |block| reverse_each(&block) } unless block_given?

    i = @size
    while Prim.gt(i, 0)
      i = Prim.minus(i, 1)
      yield Prim.slot(@slots, i) if Prim.lt(i, @size)
    end
    self
  end

  def map
    return __enumerator { |block| map(&block) } unless block_given?

    result = Prim.new(Array, 0, Prim.new_slots(@size, nil))
    i = 0
    while Prim.lt(i, @size)
      result << yield(Prim.slot(@slots, i))
      i = Prim.plus(i, 1)
    end
    result
  end
  alias collect map

  def include?(wanted)
    i = 0
    while Prim.lt(i, @size)
      return true if Core.equals?(Prim.slot(@slots, i), wanted)

      i = Prim.plus(i, 1)
    end
    false
  end

  def count(wanted = Prim.undefined, &block)
    return super(wanted, &block) unless Prim.undefined?(wanted)

    block_given? ? super(&block) : @size
  end

  # With no loop for two or three elements, the Array in `[a, b].min` need not be made.
  intrinsic def min(count = Prim.undefined, &block)
    return __min(Prim.undefined?(count) ? nil : count, &block) if block_given? || !Prim.undefined?(count)
    return __min unless Prim.below(Prim.minus(@size, 2), 2)

    a = Prim.slot(@slots, 0)
    b = Prim.slot(@slots, 1)
    c = Prim.eq(@size, 3) ? Prim.slot(@slots, 2) : Prim.undefined
    a = b if Core.after?(a, b)
    !Prim.undefined?(c) && Core.after?(a, c) ? c : a
  end

  intrinsic def max(count = Prim.undefined, &block)
    return __max(Prim.undefined?(count) ? nil : count, &block) if block_given? || !Prim.undefined?(count)
    return __max unless Prim.below(Prim.minus(@size, 2), 2)

    a = Prim.slot(@slots, 0)
    b = Prim.slot(@slots, 1)
    c = Prim.eq(@size, 3) ? Prim.slot(@slots, 2) : Prim.undefined
    a = b if Core.after?(b, a)
    !Prim.undefined?(c) && Core.after?(c, a) ? c : a
  end

  # The values of one `yield`, as a single element.
  intrinsic def __pack
    return Prim.slot(@slots, 0) if Prim.eq(@size, 1)

    self if Prim.gt(@size, 1)
  end

  # Yields the values of one `yield` again.
  intrinsic def __pass_on
    return yield(Prim.slot(@slots, 0)) if Prim.eq(@size, 1)

    Prim.eq(@size, 2) ? yield(Prim.slot(@slots, 0), Prim.slot(@slots, 1)) : yield(*self)
  end
end
