# Array: making new Arrays from old ones.
class Array
  def +(other)
    other = Core.array(other)
    count = other.size
    size = Prim.plus(@size, count)
    slots = Prim.new_slots(size, nil)
    Prim.copy_slots(slots, 0, @slots, 0, @size)
    Prim.copy_slots(slots, @size, other.__slots, 0, count)
    Prim.new(Array, size, slots)
  end

  def *(factor)
    factor = Prim.try(factor, :to_str)
    return join(factor) if Prim.is_a?(factor, String)

    count = Core.amount(factor, "negative argument")
    return Array.new(count, first) if @size == 1

    result = Prim.new(Array, 0, Prim.new_slots(Core.length(@size * count), nil))
    count.times { result.__concat(self) } unless empty?
    result
  end

  def -(other)
    unwanted = Core.array(other).__lookup
    reject { |element| unwanted.__holds?(element) }
  end

  def &(other)
    wanted = Core.array(other).__as_keys
    select { |element| wanted.delete(element) }
  end

  def uniq
    seen = Core.new_hash(@size)
    select { |element| seen.__add?(block_given? ? yield(element) : element) }
  end

  def |(other) = (to_a + other).uniq
  def difference(*others) = others.inject(to_a) { |rest, other| rest - other }.dup
  def intersection(*others) = others.inject(to_a) { |common, other| common & other }.dup
  def union(*others) = others.inject(to_a) { |all, other| all + other }.uniq
  def intersect?(other) = !(self & other).empty?

  # Something that answers `__holds?` quickly. A short Array is quicker to search than to hash.
  def __lookup = @size <= 8 ? self : __as_keys
  def __as_keys = each_with_object(Core.new_hash(@size)) { |element, table| table[element] = true }
  def __holds?(wanted) = any? { |element| Prim.same?(element, wanted) || wanted.eql?(element) }

  def reverse = __copy_part(0, @size).reverse!

  def rotate(count = 1)
    count = Core.int(count)
    return [] if empty?

    start = count % @size
    slots = Prim.new_slots(@size, nil)
    Prim.copy_slots(slots, 0, @slots, start, @size - start)
    Prim.copy_slots(slots, @size - start, @slots, 0, start)
    Prim.new(Array, @size, slots)
  end

  # `waiting` holds each Array that has been entered and the index to go on from. Recursion would limit the depth.
  def flatten(depth = nil)
    most_waiting = depth.nil? ? -1 : Core.small_int(depth) * 2
    result = []
    waiting = [self, 0]
    suspicious = 64
    until waiting.empty?
      index = waiting.pop
      list = waiting.pop
      while Prim.lt(index, list.size)
        element = list[index]
        element = Core.try_to_ary(element) if Prim.defines?(:to_ary) && waiting.size != most_waiting
        index = Prim.plus(index, 1)
        next result << element unless Prim.is_a?(element, Array) && waiting.size != most_waiting

        waiting << list << index
        list = element
        index = 0
        next if waiting.size < suspicious || most_waiting > 0

        suspicious *= 2
        raise ArgumentError, "tried to flatten recursive array" if waiting.__holds_same?(list)
      end
    end
    result
  end

  def __holds_same?(wanted) = any? { |element| Prim.same?(element, wanted) }

  def transpose
    rows = Prim.defines?(:to_ary) ? map { |row| Core.array(row) } : self
    width = empty? ? 0 : Core.array(rows.first).size
    rows.__each do |row|
      raise IndexError, "element size differs (#{row.size} should be #{width})" if Core.array(row).size != width
    end
    Array.new(width) { |column| rows.map { |row| row[column] } }
  end

  def product(*others, &block)
    lists = [self, *others.map { |other| Core.array(other) }]
    count = 1.0
    lists.each { |list| count = Prim.fmul(count, Prim.to_float(list.size)) }
    return block_given? ? self : [] if Prim.feq(count, 0.0)
    return tap { lists.map(&:__unshared).__product([], &block) } if block_given?
    raise RangeError, "too big to product" if Prim.fgt(count, Prim.to_float(Core::INT_MAX))

    result = []
    lists.__product([]) { |chosen| result << chosen }
    result
  end

  # Yields every way to extend `chosen` with one element from each remaining list.
  def __product(chosen, &block)
    return yield(chosen.dup) if chosen.size == @size

    self[chosen.size].each do |element|
      __product(chosen << element, &block)
      chosen.pop
    end
  end

  def repeated_permutation(count, &block)
    return __enumerator(:repeated_permutation, count) { |given| repeated_permutation(count, &given) } unless block_given?

    count = Core.int(count)
    Array.new(count, __unshared).__product([], &block) if count >= 0
    self
  end

  def combination(count, &block)
    return __enumerator(:combination, count) { |given| combination(count, &given) } unless block_given?

    count = Core.int(count)
    to_a.dup.__combine([], count, 0, 1, &block) if count >= 0
    self
  end

  def repeated_combination(count, &block)
    return __enumerator(:repeated_combination, count) { |given| repeated_combination(count, &given) } unless block_given?

    count = Core.int(count)
    to_a.dup.__combine([], count, 0, 0, &block) if count >= 0
    self
  end

  # Yields every way to choose `missing` more elements from index `from` on, each at least `gap` after the last.
  def __combine(chosen, missing, from, gap, &block)
    return yield(chosen.dup) if missing == 0

    from.upto(@size - 1 - (missing - 1) * gap) do |i|
      __combine(chosen << self[i], missing - 1, i + gap, gap, &block)
      chosen.pop
    end
  end

  def permutation(count = nil, &block)
    return __enumerator(:permutation, count) { |given| permutation(count, &given) } unless block_given?

    wanted = count.nil? ? @size : Core.int(count)
    to_a.dup.__permute([], wanted, Array.new(@size, false), &block) if wanted.between?(0, @size)
    self
  end

  def __permute(chosen, missing, used, &block)
    return yield(chosen.dup) if missing == 0

    each_with_index do |element, i|
      next if used[i]

      used[i] = true
      __permute(chosen << element, missing - 1, used, &block)
      chosen.pop
      used[i] = false
    end
  end
end
