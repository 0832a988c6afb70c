# Enumerable: sorting, and the least and greatest elements.
module Enumerable
  def sort(&block)
    result = to_a.__unshared
    Core::Sorter.new(result, nil).sort(result.size, &block)
    result
  end

  def sort_by(&block)
    return __enumerator(:sort_by) { |given| sort_by(&given) } unless block_given?

    result = to_a.__unshared
    keys = result.map(&block)
    size = keys.size
    if Prim.gt(size, Core::NumberSorter::SHORT_RUN) && Core.orderly_numbers?(keys)
      Core::NumberSorter.new(keys, result).sort(size)
    else
      Core::Sorter.new(keys, result).sort(size)
    end
    result
  end

  def min(count = nil, &block)
    return __few(count, false, &block) unless Prim.nil?(count)

    __best do |element, best|
      block_given? ? Core.order(yield(element, best), element, best) < 0 : Core.before?(element, best)
    end
  end
  alias __min min

  def max(count = nil, &block)
    return __few(count, true, &block) unless Prim.nil?(count)

    __best do |element, best|
      block_given? ? Core.order(yield(element, best), element, best) > 0 : Core.after?(element, best)
    end
  end
  alias __max max

  def min_by(count = nil, &block)
    return __enumerator(:min_by, count) { |given| min_by(count, &given) } unless block_given?

    Prim.nil?(count) ? __best_by(false, &block) : __leaders(count, false, &block)
  end

  def max_by(count = nil, &block)
    return __enumerator(:max_by, count) { |given| max_by(count, &given) } unless block_given?

    Prim.nil?(count) ? __best_by(true, &block) : __leaders(count, true, &block)
  end

  def minmax(&block)
    elements = to_a
    return [elements.min, elements.max] unless block_given?

    # The block sees the same pairs as in CRuby: two elements, and then each with the best so far.
    least = greatest = Prim.undefined
    elements.each_slice(2) do |pair|
      order = pair.size == 1 ? 0 : Core.order(yield(pair[0], pair[1]), pair[0], pair[1])
      low, high = order > 0 ? pair.reverse : [pair[0], pair[order == 0 ? 0 : 1]]
      least = low if Prim.undefined?(least) || Core.order(yield(low, least), low, least) < 0
      greatest = high if Prim.undefined?(greatest) || Core.order(yield(high, greatest), high, greatest) > 0
    end
    elements.empty? ? [nil, nil] : [least, greatest]
  end

  def minmax_by
    return __enumerator(:minmax_by) { |block| minmax_by(&block) } unless block_given?

    keyed = to_a.map { |element| [yield(element), element] }
    [keyed.min_by(&:first)&.last, keyed.max_by(&:first)&.last]
  end

  # The `count` least or greatest elements, best first.
  def __few(count, greatest, &order)
    podium = Core::Podium.new(count, greatest)
    __each { |element| podium.offer(element, element, &order) } if podium.open?
    podium.result(&order)
  end

  # The same, by the keys that the block gives.
  def __leaders(count, greatest)
    podium = Core::Podium.new(count, greatest)
    __each { |element| podium.offer(yield(element), element) } if podium.open?
    podium.result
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
      if Prim.undefined?(best_key) || (greatest ? Core.after?(key, best_key) : Core.before?(key, best_key))
        best = element
        best_key = key
      end
    end
    best
  end
end
