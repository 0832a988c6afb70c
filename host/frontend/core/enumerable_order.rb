# Enumerable: sorting, and the least and greatest elements.
module Enumerable
  def sort(&block)
    result = to_a.__part(0, Core::LENGTH_MAX)
    Core::Sorter.new(result, nil).sort(result.size, &block)
    result
  end

  def sort_by(&block)
    return __enumerator { |given| sort_by(&given) } unless block_given?

    result = to_a.__part(0, Core::LENGTH_MAX)
    Core::Sorter.new(result.map(&block), result).sort(result.size)
    result
  end

  def min(count = nil, &block)
    return sort(&block).take(count) if count

    __best do |element, best|
      block_given? ? Core.order(yield(element, best), element, best) < 0 : Core.after?(best, element)
    end
  end
  alias __min min

  def max(count = nil, &block)
    return sort(&block).reverse!.take(count) if count

    __best do |element, best|
      block_given? ? Core.order(yield(element, best), element, best) > 0 : Core.after?(element, best)
    end
  end
  alias __max max

  def min_by(count = nil, &block)
    return __enumerator { |given| min_by(count, &given) } unless block_given?

    count ? sort_by(&block).take(count) : __best_by(false, &block)
  end

  def max_by(count = nil, &block)
    return __enumerator { |given| max_by(count, &given) } unless block_given?

    count ? sort_by(&block).reverse!.take(count) : __best_by(true, &block)
  end

  def minmax(&block)
    elements = to_a
    [elements.min(&block), elements.max(&block)]
  end

  def minmax_by
    return __enumerator { |block| minmax_by(&block) } unless block_given?

    keyed = to_a.map { |element| [yield(element), element] }
    [keyed.min_by(&:first)&.last, keyed.max_by(&:first)&.last]
  end

  # The first element that no other beats.
  def __best
    best = Prim.undefined
    __each { |element| best = element if Prim.undefined?(best) || yield(element, best) }
    Prim.undefined?(best) ? nil : best
  end

  def __best_by(greatest)
    best = nil
    best_key = Prim.undefined
    __each do |element|
      key = yield element
      if Prim.undefined?(best_key) || (greatest ? Core.after?(key, best_key) : Core.after?(best_key, key))
        best = element
        best_key = key
      end
    end
    best
  end
end
