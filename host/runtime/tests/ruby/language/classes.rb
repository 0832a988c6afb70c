# Classes, modules, visibility, `super`, structs and late changes.
module Named
  def self.included(base) = base.extend(ClassMethods)

  module ClassMethods
    def create(...) = new(...)
  end

  def describe = "#{self.class.name}(#{label})"
end

class Base
  include Named
  include Comparable
  attr_reader :size
  @registry = []

  def self.inherited(subclass)
    super
    Base.registry << subclass
  end

  class << self
    attr_reader :registry

    def build(size) = new(size, tag: hidden)
    private def hidden = :built
  end

  def initialize(size = 1, tag: :none)
    @size = size
    @tag = tag
  end

  def <=>(other) = weight <=> other.weight
  def each_part(*parts, **keywords) = yield(parts, keywords)
  def +(other) = self.class.new(size + other.size)
  def -@ = self.class.new(-size)

  protected

  def weight = size

  private

  def label = @tag
end

class Derived < Base
  def self.build(size) = super(size * 2)

  def initialize(size, tag: :derived)
    size += 1
    super
  end

  def each_part(first, second = 2, *others, key: 3, **more) = [super, super(), super(&proc { :other })]
  def missing = super
  alias old_describe describe
  def describe = "<#{old_describe}>"
  public :label
end

class Derived; end
p Base.registry, Base.create.describe, Derived.build(2).describe, Derived.build(2).size, Derived.new(1).label
p Base.new(1) < Derived.new(1), (-Base.new(2) + Base.new(5)).size, Derived.new(0).each_part(1, 5, 6, z: 1) { |*all| all }
[-> { Base.new.weight }, -> { Base.new.label }, -> { Base.hidden }, -> { Derived.new(1).missing }].each do |action|
  action.call
rescue NoMethodError => e
  p e.class
end
p Derived.superclass, Base.superclass, BasicObject.superclass, Derived.class, Named.class, Class.class, 1.class, nil.class
p Derived.new(1).is_a?(Named), Base === Derived.new(1), Derived.new(1).instance_of?(Base), Derived.is_a?(Named::ClassMethods)
p Base.new.respond_to?(:describe), Base.new.respond_to?(:label), Base.new.respond_to?(:label, true), Base.respond_to?("new")
p Derived < Base, Base < Derived, Base <= Base, Base < String, Base.include?(Comparable), Integer === 1, Numeric === 1.5

module Tools
  def self.direct = :direct

  module_function

  def twice(v) = v * 2
end

module Itself
  extend self
  def thrice(v) = v * 3
end
def Tools.late = :late
include Itself
p Tools.direct, Tools.twice(2), Tools.late, Itself.thrice(2), thrice(3)

module First; def chain = [:first, *super]; end
module Second; include First; def chain = [:second, *super]; end
class Root; def chain = [:root]; end
class Chained < Root; include First, Second; def chain = [:own, *super]; end
p Chained.new.chain

class Computed
  FIELDS = %i[x y].freeze
  attr_accessor(*FIELDS)
  FIELDS.each { |name| alias_method "get_#{name}", name }
  value = 40
  ANSWER = value + 2
end
computed = Computed.new
computed.y = Computed::ANSWER
p computed.get_y, computed.x, (class Computed; 5; end), def some_method; end

class Grows
  def initialize = @first = 1
end
early = Grows.new
class Grows
  def second = @second ||= @first + 1
end
module Extra
  def third = @third = (@third || 0) + second
end
Grows.include(Extra)
early.third
copy = early.dup
p early.third, copy.third, Grows.new.third

class Array
  def tagged = @tag ||= size
end
class Stack < Array
  def initialize
    super(2, 0)
    @size = :mine
  end

  def own = @size
end
list = [1]
list.tagged
p (list << 2).tagged, Stack.new.own, Stack.new.size, [9] + Stack.new, Stack.new == [0, 0], Stack.new.class
class Integer
  def double = self * 2
end
p 4.double

class Account
  attr_accessor :balance
  def deposit = @balance = 1
end
frozen = Account.new.freeze
p frozen.frozen?, frozen.dup.frozen?, frozen.clone.frozen?, (frozen.deposit rescue $!.class), ((frozen.balance = 1) rescue $!.class)

Point = Struct.new(:x, :y) do
  def self.origin = new(0, 0)
  def norm = @norm ||= x.abs + y.abs
end
Options = Struct.new(:from, :end, keyword_init: true)
class Labelled < Struct.new(:label, :count)
  def initialize(label) = super(label, label.size)
end
point = Point.new(1, -2)
point.x += 2
p point, point.norm, Point.origin, Point.new(1), Point.new(y: 2), Point[*[3, 4]], Point.new(**{ x: 5 }), Labelled.new("ab")
p Options.new(end: 2), Options.new.end, point == Point.new(3, -2), Point.members, Point.name, Point.superclass
p((Point.new(1, 2, 3) rescue $!.class), (Options.new(1) rescue $!.class), (Options.new(to: 1) rescue $!.class))
p(((point.freeze.x = 1) rescue $!.class))

class Set
  def initialize = @own = true
  def to_s = "my own Set"
end
module Core; NAME = :mine; end
puts Set.new, Core::NAME
