# Array: methods that change it.
class Array
  # Replaces `count` elements from `index` by those of `replacement`, or by `replacement` if it is not an Array.
  def __splice(index, count, replacement)
    raise IndexError, "negative length (#{count})" if count < 0

    inserted = Prim.try(replacement, :to_ary)
    inserted = [inserted] unless Prim.is_a?(inserted, Array)
    inserted = __unshared if equal?(inserted)
    start = __position(index)
    __resize(Core.length(start)) if start > @size
    __reshape(start, Core.least(count, @size - start), inserted.size)
    Prim.copy_slots(@slots, start, inserted.__slots, 0, inserted.size)
    replacement
  end

  def __splice_range(range, replacement)
    Core.frozen(self) if Prim.frozen?
    start = range.__start(@size)
    raise RangeError, "#{range.inspect} out of range" if start < 0

    __splice(start, range.__count(start, @size), replacement)
  end

  def insert(index, *elements)
    Core.frozen(self) if Prim.frozen?
    position = Core.int(index)
    return self if elements.empty?

    raise IndexError, "index #{position} too small for array; minimum: #{-@size - 1}" if position < -@size - 1

    position += @size + 1 if position < -1
    __splice(position == -1 ? @size : position, 0, elements)
    self
  end

  def concat(other = [], *more) = __concat(more.empty? ? Core.array(other) : __joined(other, more))
  def __joined(first, more) = [first, *more].flat_map { |list| Core.array(list) }

  def replace(other) = __adopt(Core.array(other).__part(0, Core::LENGTH_MAX))
  def clear = @frozen ? __adopt([]) : __resize(0)

  def delete_at(index)
    position = Core.int(index)
    position += @size if position < 0
    return nil unless Prim.below(position, @size)
    return shift if position == 0

    element = Prim.slot(@slots, position)
    __reshape(position, 1, 0)
    element
  end

  def slice!(index, count = Prim.undefined)
    Core.frozen(self) if Prim.frozen?
    return delete_at(index) if Prim.undefined?(count) && !Prim.is_a?(index, Range)

    index = Core.int(index) unless Prim.undefined?(count)
    part = Prim.undefined?(count) ? self[index] : self[index, count]
    __reshape(Prim.undefined?(count) ? index.__start(@size) : __position(index), part.size, 0) if part
    part
  end

  def delete(unwanted)
    return (yield unwanted if block_given?) if Prim.frozen? && !include?(unwanted)

    found = nil
    changed = reject! do |element|
      next false unless Core.equals?(element, unwanted)

      found = element
      true
    end
    changed || !block_given? ? found : yield(unwanted)
  end

  def select!
    return __enumerator(:select!) { |block| select!(&block) } unless block_given?

    __own if @frozen
    kept = 0
    seen = 0
    begin
      while Prim.lt(seen, @size)
        element = Prim.slot(@slots, seen)
        if yield element
          self[kept] = element
          kept = Prim.plus(kept, 1)
        end
        seen = Prim.plus(seen, 1)
      end
    ensure
      # After a `break`, the elements that the block did not judge stay.
      __reshape(kept, Core.least(seen, @size) - kept, 0) if kept < seen && kept < @size
    end
    self if kept < seen
  end
  alias filter! select!

  def reject!
    return __enumerator(:reject!) { |block| reject!(&block) } unless block_given?

    select! { |element| !yield(element) }
  end

  def keep_if(&block) = block_given? ? select!(&block) || self : __enumerator(:keep_if) { |given| keep_if(&given) }
  def delete_if(&block) = block_given? ? reject!(&block) || self : __enumerator(:delete_if) { |given| delete_if(&given) }
  def compact! = reject! { |element| Prim.nil?(element) }

  def uniq!
    seen = {}
    select! { |element| seen.__add?(block_given? ? yield(element) : element) }
  end

  def map!
    return __enumerator(:map!) { |block| map!(&block) } unless block_given?

    Core.frozen(self) if Prim.frozen?
    each_with_index { |element, i| self[i] = yield element }
  end
  alias collect! map!

  def fill(first = Prim.undefined, second = nil, third = Prim.undefined)
    if block_given? ? !Prim.undefined?(third) : Prim.undefined?(first)
      raise ArgumentError, "wrong number of arguments (given #{block_given? ? "3, expected 0..2" : "0, expected 1..3"})"
    end

    Core.frozen(self) if Prim.frozen?
    count = third unless Prim.undefined?(third)
    return __fill(second, count) { |start, stop| __repeat(first, start, stop) } unless block_given?

    __fill(Prim.undefined?(first) ? nil : first, second) do |start, stop|
      start.upto(stop - 1) do |i|
        value = yield i
        break if i >= @size

        self[i] = value
      end
    end
  end

  # Writes one slot, and then doubles what is written.
  def __repeat(value, start, stop)
    self[start] = value
    done = 1
    while done < stop - start
      Prim.copy_slots(@slots, start + done, @slots, start, Core.least(done, stop - start - done))
      done *= 2
    end
  end

  # Makes room for the stretch that `fill` is given, and yields its bounds unless it is empty.
  def __fill(from, count)
    if Prim.is_a?(from, Range) && count.nil?
      start = from.__start(@size)
      raise RangeError, "#{from.inspect} out of range" if start < 0

      stop = start + from.__count(start, @size)
    else
      start = from.nil? ? 0 : Core.int(from)
      start = Core.most(start + @size, 0) if start < 0
      stop = count.nil? ? @size : start + Core.int(count)
    end
    __resize(Core.length(stop)) if stop > @size && stop >= start
    yield start, stop if start < stop
    self
  end

  def reverse!
    __own if @frozen
    low = 0
    high = Prim.minus(@size, 1)
    while Prim.lt(low, high)
      element = Prim.slot(@slots, low)
      Prim.set_slot(@slots, low, Prim.slot(@slots, high))
      Prim.set_slot(@slots, high, element)
      low = Prim.plus(low, 1)
      high = Prim.minus(high, 1)
    end
    self
  end

  def rotate!(count = 1)
    moved = Core.int(count) % Core.most(@size, 1)
    moved * 2 <= @size ? __concat(shift(moved)) : insert(0, *pop(@size - moved))
  end

  def sort!(&block) = __adopt(sort(&block))

  def sort_by!(&block)
    return __enumerator(:sort_by!) { |given| sort_by!(&given) } unless block_given?

    Core.frozen(self) if Prim.frozen?
    return self if @size < 2

    sorted = sort_by(&block)
    sorted.size == @size ? __adopt(sorted) : Core.outside_subset("changing an Array's size during sort_by!")
  end

  def flatten!(depth = nil)
    Core.frozen(self) if Prim.frozen?
    depth = Core.int(depth) unless depth.nil?
    return nil if depth == 0

    flat = flatten(depth)
    __adopt(flat) unless flat.size == @size && (0...@size).all? { |i| Prim.same?(flat[i], at(i)) }
  end
end
