# Array: comparing, searching and printing.
class Array
  def ==(other)
    return Prim.defines?(:to_ary) && other.__responds?(:to_ary) && !!(other == self) unless Prim.is_a?(other, Array)
    return false unless Prim.eq(@size, other.size)

    i = 0
    while Prim.lt(i, @size)
      return false unless Core.inner_equal?(Prim.slot(@slots, i), other[i])

      i = Prim.plus(i, 1)
    end
    true
  end

  def eql?(other)
    return false unless Prim.is_a?(other, Array) && Prim.eq(@size, other.size)

    i = 0
    while Prim.lt(i, @size)
      return false unless Core.inner_eql?(Prim.slot(@slots, i), other[i])

      i = Prim.plus(i, 1)
    end
    true
  end

  def hash
    code = @size
    i = 0
    while Prim.lt(i, @size)
      code = Prim.wrap_add(Prim.wrap_mul(code, Core::SCATTER), Core.inner_hash(Prim.slot(@slots, i)))
      i = Prim.plus(i, 1)
    end
    code
  end

  def <=>(other)
    other = Prim.try(other, :to_ary)
    return nil unless Prim.is_a?(other, Array)

    i = 0
    while Prim.lt(i, @size) && Prim.lt(i, other.size)
      order = Core.inner_order(Prim.slot(@slots, i), other[i])
      return order unless Prim.same?(order, 0)

      i = Prim.plus(i, 1)
    end
    @size <=> other.size
  end

  def fetch(index, default = Prim.undefined)
    position = Core.int(index)
    return self[position] if position < @size && position >= -@size
    return yield(index) if block_given?
    return default unless Prim.undefined?(default)

    raise IndexError, "index #{position} outside of array bounds: #{-@size}...#{@size}"
  end

  def dig(index, *path) = Core.dig(at(index), path)

  def values_at(*indices)
    indices.flat_map do |index|
      next [at(index)] unless Prim.is_a?(index, Range)

      start = index.__start(@size)
      raise RangeError, "#{index.inspect} out of range" if start < 0

      Array.new(index.__count(start, @size)) { |i| self[start + i] }
    end
  end

  def index(...) = find_index(...)

  def rindex(wanted = Prim.undefined)
    return __enumerator(:rindex) { |block| rindex(&block) } if Prim.undefined?(wanted) && !block_given?

    i = @size
    while (i = Core.least(i, @size) - 1) >= 0
      return i if Prim.undefined?(wanted) ? yield(at(i)) : Core.equals?(at(i), wanted)
    end
  end

  def rfind(if_none = nil, &block)
    block_given? ? reverse_each.find(if_none, &block) : __enumerator(:rfind, if_none) { |given| rfind(if_none, &given) }
  end

  def fetch_values(*indices, &block) = indices.map { |index| fetch(index, &block) }
  def self.try_convert(value) = Core.try_to_ary(value).then { |list| list if Prim.is_a?(list, Array) }

  def assoc(key) = __find_pair(0, key)

  def rassoc(value) = __find_pair(1, value)

  def __find_pair(index, wanted)
    __each do |element|
      pair = Prim.try(element, :to_ary)
      return pair if Prim.is_a?(pair, Array) && index < pair.size && Core.equals?(pair[index], wanted)
    end
    nil
  end

  def bsearch_index
    return __enumerator(:bsearch_index) { |block| bsearch_index(&block) } unless block_given?

    Core.bisect(0, @size) { |i| yield at(i) }
  end

  def bsearch(&block)
    return __enumerator(:bsearch) { |given| bsearch(&given) } unless block_given?

    index = bsearch_index(&block)
    self[index] if index
  end

  def join(separator = nil)
    text = __join(Core.buffer(Prim.times(@size, 2)), Prim.nil?(separator) || empty? ? "" : Core.string(separator))
    # The result has the encoding of the first element.
    Prim.raw_bytes? && Prim.is_a?(first, String) && first.__bytewise? ? first.__part(0, 0) + text : text
  end

  def __join(text, separator)
    i = 0
    while Prim.lt(i, @size)
      element = Prim.slot(@slots, i)
      element = Prim.try(Prim.try(element, :to_str), :to_ary)
      text.__append(separator) if Prim.gt(i, 0)
      Prim.is_a?(element, Array) ? element.__join_within(text, separator) : element.__append_to(text)
      i = Prim.plus(i, 1)
    end
    text
  end

  def __join_within(text, separator)
    Core.unless_cyclic(self, text, nil) { __join(text, separator) } || raise(ArgumentError, "recursive array join")
  end

  def inspect
    Core.unless_cyclic(self, :inspect, "[...]".__literal) do
      text = "[".__literal
      i = 0
      while Prim.lt(i, @size)
        text.__append(", ") if Prim.gt(i, 0)
        Prim.slot(@slots, i).inspect.__append_to(text)
        i = Prim.plus(i, 1)
      end
      text.__append("]")
    end
  end
  alias to_s inspect

  def __put_lines(descriptor)
    written = Core.unless_cyclic(self, :puts, nil) { __each { |element| element.__put_lines(descriptor) } }
    "[...]".__put_lines(descriptor) unless written
  end
end

module Core
  def self.dig(value, path)
    return value if value.nil? || path.empty?
    raise TypeError, "#{value.class} does not have #dig method" unless value.respond_to?(:dig)

    value.dig(*path)
  end

  # Searches from `low` up to `high`, trying the same indices as CRuby.
  def self.bisect(low, high)
    found = nil
    while low < high
      middle = low + (high - low >> 1)
      answer = yield middle
      return middle if answer == 0

      found = middle if answer == true
      too_far?(answer) ? high = middle : low = middle + 1
    end
    found
  end

  def self.too_far?(answer)
    return answer if !answer || answer == true
    return answer < 0 if answer.is_a?(Numeric)

    raise TypeError, "wrong argument type #{answer.class} (must be numeric, true, false or nil)"
  end
end
