# Set, as the keys of a Hash. It is left out for a program that defines a `Set` of its own.
class Set
  include Enumerable
  include Core::SingleValues

  fields table: :any

  def self.[](*elements) = new(elements)

  def initialize(elements = nil)
    @table = {}
    elements&.each { |element| add(block_given? ? yield(element) : element) }
  end

  def __detach_from(_original)
    @table = @table.dup
  end

  def freeze
    @table.freeze
    self
  end

  def frozen? = @table.frozen?
  def size = @table.size
  def empty? = @table.empty?
  def to_a = @table.keys
  def to_set = self
  alias length size

  intrinsic def include?(element) = @table.key?(element)
  alias member? include?
  alias === include?

  intrinsic def add(element)
    @table[element] = true
    self
  end
  alias << add

  intrinsic def add?(element) = @table.__add?(element) ? self : nil
  def delete?(element) = @table.delete(element) && self
  def delete(element) = delete?(element) || self
  def clear = @table.clear && self

  def each
    return __enumerator { |block| each(&block) } unless block_given?

    @table.__each_entry { |element, _| yield element }
    self
  end
  alias __each each

  def merge(*others)
    others.each { |other| other.each { |element| add(element) } }
    self
  end

  def subtract(other)
    other.each { |element| delete(element) }
    self
  end

  def replace(other)
    elements = other.to_a
    clear.merge(elements)
  end

  def reject! = @table.reject! { |element, _| yield element } && self
  def select! = reject! { |element| !yield(element) }
  def delete_if(&block) = reject!(&block) || self
  def keep_if(&block) = select!(&block) || self
  def map!(&block) = replace(map(&block))
  alias filter! select!
  alias collect! map!

  def |(other) = dup.merge(other)
  def -(other) = dup.subtract(other)
  def ^(other) = other.to_set.each_with_object(dup) { |element, result| result.delete?(element) || result << element }
  alias + |
  alias union |
  alias difference -

  def &(other)
    return other & self if Prim.is_a?(other, Set) && other.size > size

    Set.new(other.find_all { |element| include?(element) })
  end
  alias intersection &

  def intersect?(other) = other.any? { |element| include?(element) }
  def disjoint?(other) = !intersect?(other)

  def <=(other)
    raise ArgumentError, "value must be a set" unless Prim.is_a?(other, Set)

    size <= other.size && all? { |element| other.include?(element) }
  end

  def <(other) = self <= other && size < other.size
  def >=(other) = other <= self
  def >(other) = other < self
  def ==(other) = Prim.is_a?(other, Set) && size == other.size && self <= other
  def <=>(other) = (size <=> other.size if Prim.is_a?(other, Set) && (self <= other || self >= other))
  def hash = @table.hash
  alias subset? <=
  alias proper_subset? <
  alias superset? >=
  alias proper_superset? >
  alias eql? ==

  def join(separator = nil) = to_a.join(separator)
  def inspect = Core.unless_cyclic(self, :inspect, "Set[...]".__literal) { "#{self.class}#{to_a.inspect}" }
  alias to_s inspect

  unsupported %i[classify compare_by_identity compare_by_identity? divide flatten flatten! reset]
end

module Enumerable
  def to_set(&block) = Set.new(self, &block)
end
