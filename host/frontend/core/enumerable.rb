# Enumerable: visiting, filtering, searching and folding. Each method is compiled separately for every class that
# includes it, so `__each` is a known call.
module Enumerable
  # Yields exactly one value for each element, however many `each` yields. Array, Hash and Range replace it.
  def __each
    each { |*values| yield values.__pack }
  end

  # The same for the methods whose block, if it has one parameter, gets only the first of several values.
  def __each_for(block)
    each { |*values| yield values.size > 1 && block && block.arity == 1 ? values.first : values.__pack }
  end

  def to_a
    result = []
    __each { |element| result << element }
    result
  end
  alias entries to_a

  def to_h
    result = {}
    __each do |element|
      pair = block_given? ? yield(element) : element
      raise TypeError, "wrong element type #{pair.class} (expected array)" unless Prim.is_a?(pair, Array)
      raise ArgumentError, "element has wrong array length (expected 2, was #{pair.size})" if pair.size != 2

      result[pair[0]] = pair[1]
    end
    result
  end

  def each_entry(&block)
    return __enumerator { |given| each_entry(&given) } unless block_given?

    __each(&block)
    self
  end

  def each_with_index
    return __enumerator { |block| each_with_index(&block) } unless block_given?

    index = -1
    __each { |element| yield element, index = Prim.plus(index, 1) }
    self
  end

  def each_with_object(memo)
    return __enumerator { |block| each_with_object(memo, &block) } unless block_given?

    __each { |element| yield element, memo }
    memo
  end

  def reverse_each(&block)
    return __enumerator { |given| reverse_each(&given) } unless block_given?

    to_a.reverse_each(&block)
    self
  end

  def cycle(count = nil, &block)
    return __enumerator { |given| cycle(count, &given) } unless block_given?

    elements = to_a
    (count.nil? ? Core::INT_MAX : Core.int(count)).times { elements.empty? ? break : elements.each(&block) }
    nil
  end

  def map(&block)
    return __enumerator { |given| map(&given) } unless block_given?

    result = []
    each { |*values| result << values.__pass_on(&block) }
    result
  end
  alias collect map

  def flat_map(&block)
    return __enumerator { |given| flat_map(&given) } unless block_given?

    result = []
    __each_for(block) do |element|
      part = yield element
      Prim.is_a?(part, Array) ? result.__concat(part) : result << part
    end
    result
  end
  alias collect_concat flat_map

  def select
    return __enumerator { |block| select(&block) } unless block_given?

    result = []
    __each { |element| result << element if yield element }
    result
  end
  alias filter select
  alias find_all select

  def reject
    return __enumerator { |block| reject(&block) } unless block_given?

    result = []
    __each { |element| result << element unless yield element }
    result
  end

  def filter_map(&block)
    return __enumerator { |given| filter_map(&given) } unless block_given?

    result = []
    __each_for(block) do |element|
      value = yield element
      result << value if value
    end
    result
  end

  def grep(pattern, &block)
    matches = find_all { |element| pattern === element }
    block_given? ? matches.map(&block) : matches
  end

  def grep_v(pattern, &block)
    others = find_all { |element| !(pattern === element) }
    block_given? ? others.map(&block) : others
  end

  def compact = find_all { |element| !Prim.nil?(element) }

  def find
    return __enumerator { |block| find(&block) } unless block_given?

    __each { |element| return element if yield element }
    nil
  end
  alias detect find

  def find_index(wanted = Prim.undefined, &block)
    return __enumerator { |given| find_index(&given) } if Prim.undefined?(wanted) && !block_given?

    index = 0
    __each_for(block) do |element|
      return index if Prim.undefined?(wanted) ? yield(element) : Core.equals?(element, wanted)

      index = Prim.plus(index, 1)
    end
    nil
  end

  def include?(wanted)
    __each { |element| return true if Core.equals?(element, wanted) }
    false
  end
  alias member? include?

  def any?(pattern = Prim.undefined, &block)
    return any? { |element| pattern === element } unless Prim.undefined?(pattern)

    __each_for(block) { |element| return true if block_given? ? yield(element) : element }
    false
  end

  def all?(pattern = Prim.undefined, &block)
    return all? { |element| pattern === element } unless Prim.undefined?(pattern)

    __each_for(block) { |element| return false unless block_given? ? yield(element) : element }
    true
  end

  def none?(...) = !any?(...)

  def one?(pattern = Prim.undefined, &block)
    return one? { |element| pattern === element } unless Prim.undefined?(pattern)

    found = 0
    __each_for(block) { |element| return false if (block_given? ? yield(element) : element) && (found += 1) > 1 }
    found == 1
  end

  def count(wanted = Prim.undefined, &block)
    total = 0
    __each_for(block) do |element|
      counts = Prim.undefined?(wanted) ? !block_given? || yield(element) : Core.equals?(element, wanted)
      total = Prim.plus(total, 1) if counts
    end
    total
  end

  def inject(first = Prim.undefined, operator = Prim.undefined)
    return inject(first, &operator.to_sym) unless Prim.undefined?(operator)

    unless block_given?
      raise ArgumentError, "wrong number of arguments (given 0, expected 1..2)" if Prim.undefined?(first)

      return inject(&first.to_sym)
    end
    result = first
    __each do |element|
      result = Prim.undefined?(first) && Prim.undefined?(result) ? element : yield(result, element)
    end
    Prim.undefined?(result) ? nil : result
  end
  alias reduce inject

  # Floats are added with Kahan-Babuska compensation: `lost` gathers what each addition rounds away.
  def sum(first = 0)
    total = first
    lost = 0.0
    __each do |element|
      term = block_given? ? yield(element) : element
      if Prim.int?(total) && Prim.int?(term)
        total = Prim.add(total, term)
      elsif (Prim.float?(total) || Prim.int?(total)) && (Prim.float?(term) || Prim.int?(term))
        a = Core.float(total)
        b = Core.float(term)
        total = Prim.fadd(a, b)
        lost = Prim.fadd(lost, Core.rounding_error(a, b))
      else
        total += term
      end
    end
    Prim.float?(total) && Prim.fgt(Prim.fabs(lost), 0.0) ? Prim.fadd(total, lost) : total
  end

  def first(count = Prim.undefined)
    return __take(count) unless Prim.undefined?(count)

    __each { |element| return element }
    nil
  end

  def take(count)
    wanted = Core.amount(count)
    result = []
    __each { |element| break if (result << element).size == wanted } if wanted > 0
    result
  end
  alias __take take

  def take_while(&block)
    return __enumerator { |given| take_while(&given) } unless block_given?

    result = []
    each { |*values| values.__pass_on(&block) ? result << (values.size > 1 ? values : values[0]) : break }
    result
  end

  def drop(count) = to_a.drop(count)

  def drop_while
    return __enumerator { |block| drop_while(&block) } unless block_given?

    dropping = true
    find_all { |element| !(dropping &&= yield(element)) }
  end
end

module Core
  # For the classes whose `__each` has only ever one value to yield.
  module SingleValues
    intrinsic def __each_for(_block, &visit) = __each(&visit)
  end

  class << self
    # What the Float sum of `a` and `b` lacks of the exact one.
    intrinsic def rounding_error(a, b)
      sum = Prim.fadd(a, b)
      return 0.0 unless Prim.flt(Prim.fabs(sum), Float::INFINITY)

      Prim.fge(Prim.fabs(a), Prim.fabs(b)) ? Prim.fadd(Prim.fsub(a, sum), b) : Prim.fadd(Prim.fsub(b, sum), a)
    end
  end
end
