# Enumerable: visiting, filtering, searching and folding. Each method is compiled separately for every class that
# includes it, so `__each` is a known call.
module Enumerable
  # Yields exactly one value for each element, however many `each` yields. Array, Hash and Range replace it.
  def __each
    each { |*values| yield values.__pack }
  end

  # The same for the methods whose block, if it has one parameter, gets only the first of several values.
  def __each_for(block)
    each { |*values| yield values.size == 1 || !block ? values.__pack : values.__as_one_for(block) }
  end

  # The elements that `each` gives when it is passed these arguments.
  def __each_given(first, more) = __enumerator { |block| each(first, *more, &block) }

  def to_a(argument = Prim.undefined, *more)
    return __each_given(argument, more).to_a unless Prim.undefined?(argument)

    result = []
    # An Enumerator's `yield` can see what the block gives.
    __each { |element| result << element && nil }
    result
  end
  alias entries to_a

  def to_h(argument = Prim.undefined, *more, &block)
    return __each_given(argument, more).to_h(&block) unless Prim.undefined?(argument)

    result = {}
    index = -1
    __each_for(block) do |element|
      index = Prim.plus(index, 1) if Prim.is_a?(self, Array)
      pair = Prim.try(block_given? ? yield(element) : element, :to_ary)
      Core.not_a_pair(pair, index) unless Prim.is_a?(pair, Array) && Prim.eq(pair.size, 2)
      result[pair[0]] = pair[1]
    end
    result
  end

  def each_entry(*arguments, &block)
    return __enumerator(:each_entry, *arguments) { |given| each_entry(*arguments, &given) } unless block_given?

    each(*arguments) { |*values| yield values.__pack }
    self
  end

  def each_with_index(argument = Prim.undefined, *more, &visit)
    unless Prim.undefined?(argument)
      result = __each_given(argument, more).each_with_index(&visit)
      return block_given? ? self : result
    end
    return __enumerator(:each_with_index) { |block| each_with_index(&block) } unless block_given?

    index = -1
    __each { |element| yield element, index = Prim.plus(index, 1) }
    self
  end

  def each_with_object(memo)
    return __enumerator(:each_with_object, memo) { |block| each_with_object(memo, &block) } unless block_given?

    __each { |element| yield element, memo }
    memo
  end

  def reverse_each(argument = Prim.undefined, &block)
    Core.outside_subset("Enumerable#reverse_each with arguments") unless Prim.undefined?(argument)
    return __enumerator(:reverse_each) { |given| reverse_each(&given) } unless block_given?

    to_a.reverse_each(&block)
    self
  end

  def cycle(count = nil, &block)
    return __enumerator(:cycle, count) { |given| cycle(count, &given) } unless block_given?

    rounds = count.nil? ? Core::INT_MAX : Core.int(count)
    return nil if rounds <= 0

    elements = []
    __each do |element|
      elements << element
      yield element
    end
    elements.cycle(rounds - 1, &block)
  end

  def map(&block)
    return __enumerator(:map) { |given| map(&given) } unless block_given?

    result = []
    each { |*values| result << values.__pass_on(&block) && nil }
    result
  end
  alias collect map

  def flat_map(&block)
    return __enumerator(:flat_map) { |given| flat_map(&given) } unless block_given?

    result = []
    __each_for(block) do |element|
      part = Prim.try(yield(element), :to_ary)
      Prim.is_a?(part, Array) ? result.__concat(part) : result << part
    end
    result
  end
  alias collect_concat flat_map

  def select
    return __enumerator(:select) { |block| select(&block) } unless block_given?

    result = []
    __each { |element| result << element if yield element }
    result
  end
  alias filter select
  alias find_all select

  def reject
    return __enumerator(:reject) { |block| reject(&block) } unless block_given?

    result = []
    __each { |element| result << element unless yield element }
    result
  end

  def filter_map(&block)
    return __enumerator(:filter_map) { |given| filter_map(&given) } unless block_given?

    result = []
    __each_for(block) do |element|
      value = yield element
      result << value if value
    end
    result
  end

  def grep(pattern)
    result = []
    __each { |element| result << (block_given? ? yield(element) : element) if pattern === element }
    result
  end

  def grep_v(pattern)
    result = []
    __each { |element| result << (block_given? ? yield(element) : element) unless pattern === element }
    result
  end

  def compact = find_all { |element| !Prim.nil?(element) }

  def find(if_none = nil)
    return __enumerator(:find, if_none) { |block| find(if_none, &block) } unless block_given?

    __each { |element| return element if yield element }
    if_none.call unless Prim.nil?(if_none)
  end
  alias detect find

  def find_index(wanted = Prim.undefined, &block)
    return __enumerator(:find_index) { |given| find_index(&given) } if Prim.undefined?(wanted) && !block_given?

    index = 0
    __each_for(Prim.undefined?(wanted) && block) do |element|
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
    __each_for(Prim.undefined?(pattern) && block) do |element|
      return true if Prim.undefined?(pattern) ? (block_given? ? yield(element) : element) : pattern === element
    end
    false
  end

  def all?(pattern = Prim.undefined, &block)
    __each_for(Prim.undefined?(pattern) && block) do |element|
      return false unless Prim.undefined?(pattern) ? (block_given? ? yield(element) : element) : pattern === element
    end
    true
  end

  def none?(...) = !any?(...)

  def one?(pattern = Prim.undefined, &block)
    found = 0
    __each_for(Prim.undefined?(pattern) && block) do |element|
      matches = Prim.undefined?(pattern) ? (block_given? ? yield(element) : element) : pattern === element
      return false if matches && (found += 1) > 1
    end
    found == 1
  end

  def count(wanted = Prim.undefined, &block)
    total = 0
    __each_for(Prim.undefined?(wanted) && block) do |element|
      counts = Prim.undefined?(wanted) ? !block_given? || yield(element) : Core.equals?(element, wanted)
      total = Prim.plus(total, 1) if counts
    end
    total
  end

  def inject(first = Prim.undefined, operator = Prim.undefined)
    return inject(first, &Core.symbol(operator)) unless Prim.undefined?(operator)

    unless block_given?
      raise ArgumentError, "wrong number of arguments (given 0, expected 1..2)" if Prim.undefined?(first)

      return inject(&Core.symbol(first))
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
      elsif Prim.float?(total) ? Core.real?(term) : Prim.float?(term) && Core.real?(total)
        a = Core.float(total)
        b = Core.float(term)
        total = Prim.fadd(a, b)
        lost = Prim.fadd(lost, Core.rounding_error(a, b))
      else
        total = (Prim.float?(total) && lost != 0.0 ? total + lost : total) + term
        lost = 0.0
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
    wanted = Core.to_take(count)
    result = []
    __each { |element| break if (result << element).size == wanted } if wanted > 0
    result
  end
  alias __take take

  def take_while(&block)
    return __enumerator(:take_while) { |given| take_while(&given) } unless block_given?

    result = []
    each { |*values| values.__pass_on(&block) ? result << (values.size > 1 ? values : values[0]) : break }
    result
  end

  def drop(count) = Core.to_drop(count).then { |unwanted| to_a.drop(unwanted) }

  def drop_while
    return __enumerator(:drop_while) { |block| drop_while(&block) } unless block_given?

    dropping = true
    find_all { |element| !(dropping &&= yield(element)) }
  end
end

class Array
  # What must be yielded so that `block` gets these values as if they were yielded together.
  def __as_one_for(block)
    if block.lambda? || block.arity == -1
      Core.outside_subset("yielding #{@size} values to a lambda or `|*all|` through this method of Enumerable")
    end
    block.arity == 1 ? first : self
  end
end

module Core
  # For the classes whose `__each` has only ever one value to yield.
  module SingleValues
    intrinsic def __each_for(_block, &visit) = __each(&visit)
  end

  class << self
    # Only an Array tells the index, which for others is -1.
    def not_a_pair(given, index)
      at = " at #{index}" if index >= 0
      raise TypeError, "wrong element type #{given.class}#{at} (expected array)" unless Prim.is_a?(given, Array)

      raise ArgumentError, "#{"element has " unless at}wrong array length#{at} (expected 2, was #{given.size})"
    end

    # What the Float sum of `a` and `b` lacks of the exact one.
    intrinsic def rounding_error(a, b)
      sum = Prim.fadd(a, b)
      return 0.0 unless Prim.flt(Prim.fabs(sum), Float::INFINITY)

      Prim.fge(Prim.fabs(a), Prim.fabs(b)) ? Prim.fadd(Prim.fsub(a, sum), b) : Prim.fadd(Prim.fsub(b, sum), a)
    end
  end
end
