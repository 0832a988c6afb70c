# Set, as the keys of a Hash. It is left out for a program whose own `Set` is not a reopening of this one.
class Set
  include Enumerable
  include Core::SingleValues

  fields table: :any

  def self.[](*elements) = new(elements)

  # The table is made here, since the user's `initialize` need not call this one.
  intrinsic def self.allocate = Prim.allocate.__empty

  intrinsic def self.new(...)
    set = allocate
    set.initialize(...)
    set
  end

  intrinsic def __empty
    @table = {}
    self
  end

  def initialize(elements = nil)
    __each_of(elements) { |element| __add(block_given? ? yield(element) : element) } unless Prim.nil?(elements)
  end

  intrinsic def __each_of(other, &block)
    raise ArgumentError, "value must be enumerable" unless other.respond_to?(:each)

    other.respond_to?(:__each) && !Prim.is_a?(other, Struct) ? other.__each(&block) : other.each(&block)
  end

  # As in CRuby, a subclass can see every element that is added.
  intrinsic def __add(element) = Prim.exact?(self, Set) ? add(element) : self.add(element)
  def __set(other) = Prim.is_a?(other, Set) ? other : raise(ArgumentError, "value must be a set")

  def __detach_from(_original)
    @table = @table.dup
  end

  # The table is marked with this Set, so that its errors name it.
  def freeze = Prim.set(@table, Hash, :frozen, self)
  def frozen? = !!Prim.get(@table, Hash, :frozen)
  def size = @table.size
  def empty? = @table.empty?
  def to_a = @table.keys
  def to_set(kind = Set, *arguments, &block)
    Prim.exact?(self, Set) && kind == Set && !block_given? ? self : kind.new(self, *arguments, &block)
  end
  alias length size

  intrinsic def include?(element) = @table.key?(element)
  alias member? include?
  alias === include?

  intrinsic def add(element)
    @table[element] = true
    self
  end
  alias << add

  intrinsic def add?(element)
    return (self.add(element) unless include?(element)) unless Prim.exact?(self, Set)

    self if @table.__add?(element)
  end

  def delete?(element) = @table.delete(element) && self
  def delete(element) = delete?(element) || self
  def clear = @table.clear && self

  def each
    return __enumerator(:each) { |block| each(&block) } unless block_given?

    @table.__each_entry { |element, _| yield element }
    self
  end
  alias __each each

  def merge(*others)
    Core.frozen(self) if frozen?
    others.each { |other| __each_of(other) { |element| __add(element) } }
    self
  end

  def subtract(other)
    Core.frozen(self) if frozen?
    __each_of(other) { |element| Prim.exact?(self, Set) ? delete(element) : self.delete(element) }
    self
  end

  def replace(other)
    elements = Set.new.merge(other)
    raise "cannot replace set during iteration" if Prim.get(@table, Hash, :visits) > 0

    clear.merge(elements)
  end

  def reject! = block_given? ? @table.reject! { |element, _| yield element } && self : __enumerator(:reject!) { |given| reject!(&given) }
  def select! = block_given? ? reject! { |element| !yield(element) } : __enumerator(:select!) { |given| select!(&given) }
  def delete_if(&block) = block_given? ? reject!(&block) || self : __enumerator(:delete_if) { |given| delete_if(&given) }
  def keep_if(&block) = block_given? ? select!(&block) || self : __enumerator(:keep_if) { |given| keep_if(&given) }
  def map!(&block) = block_given? ? replace(map(&block)) : __enumerator(:map!) { |given| map!(&given) }
  alias filter! select!
  alias collect! map!

  def |(other) = dup.merge(other)
  def -(other) = dup.subtract(other)

  def ^(other)
    Set.new.merge(other).each_with_object(dup) { |element, result| result.delete?(element) || result << element }
  end
  alias + |
  alias union |
  alias difference -

  def &(other)
    common = self.class.allocate
    walked, asked = Prim.is_a?(other, Set) && other.size > size ? [self, other] : [other, self]
    __each_of(walked) { |element| common.__add(element) if asked.include?(element) }
    common
  end
  alias intersection &

  def intersect?(other)
    __each_of(other) { |element| return true if include?(element) }
    false
  end

  def disjoint?(other) = !intersect?(other)

  def <=(other) = size <= __set(other).size && all? { |element| other.include?(element) }

  def <(other) = self <= other && size < other.size
  def >=(other) = __set(other) <= self
  def >(other) = __set(other) < self

  def ==(other)
    return false unless Prim.is_a?(other, Set) && size == other.size

    self <= other && !(Prim.by_identity? && compare_by_identity? != other.compare_by_identity?)
  end

  def <=>(other) = (size <=> other.size if Prim.is_a?(other, Set) && (self <= other || self >= other))
  def hash = @table.hash
  alias subset? <=
  alias proper_subset? <
  alias superset? >=
  alias proper_superset? >
  alias eql? ==

  def classify
    return __enumerator(:classify) { |given| classify(&given) } unless block_given?

    each_with_object({}) { |element, classes| (classes[yield element] ||= self.class.new) << element }
  end

  def divide(&block)
    return __enumerator(:divide) { |given| divide(&given) } unless block_given?

    Core.outside_subset("Set#divide by a relation") if block.arity == 2
    Set.new(classify(&block).values)
  end

  def flatten = __flatten_into(self.class.new, [])
  def flatten! = (replace(flatten) if any?(Set))

  def __flatten_into(result, path)
    raise ArgumentError, "tried to flatten recursive Set" if path.any? { |outer| outer.equal?(self) }

    each { |element| Prim.is_a?(element, Set) ? element.__flatten_into(result, [*path, self]) : result << element }
    result
  end

  def reset
    Core.frozen(self) if frozen?
    @table.rehash
    self
  end

  def join(separator = nil) = to_a.join(separator)

  def inspect
    return Core.unless_cyclic(self, :inspect, "Set[...]".__literal) { "Set#{to_a.inspect}" } if Prim.exact?(self, Set)

    "#<#{self.class}: {#{Core.unless_cyclic(self, :inspect, "...") { to_a.inspect[1...-1] }}}>"
  end
  alias to_s inspect
end

module Enumerable
  def to_set(kind = Set, ...) = kind.new(self, ...)
end

class Range
  def to_set(...) = Prim.nil?(@last) ? raise(RangeError, "cannot convert endless range to a set") : super
end
