# Methods, classes, constants and variables that are made as the program runs.
require "forwardable"

def try
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message.split(":0x").first}"
end

class Light
  %w[red green].each_with_index do |colour, index|
    define_method("#{colour}?") { @colour == colour }
    define_method(:"#{colour}!") { |times = 1, by: index| (@colour = colour) * times + by.to_s }
  end
  count = 0
  define_method(:count) { count += 1 }
  define_method(:early) { |x| [1, 2].each { return _1 if x }; next :late }
  define_method(:name_of) { __method__ }
  define_method(:with_block) { |&block| block.call(1) }
  define_method(:sum, ->(a, b) { a + b })
  define_method(:total, instance_method(:sum))

  private

  %i[a b].each { |name| define_method(name) { name } }
end
light = Light.new
p light.red?, light.red!, light.red?, light.green!(2, by: 5), light.instance_variables, light.count, Light.new.count
p light.early(true), light.early(false), light.name_of, light.with_block { _1 + 1 }, light.total(1, 2)
try { light.sum(1) }
try { light.red?(1) }
try { light.a }
try { Light.define_method(:x, 1) }

Dim = Class.new(Light) do
  attr_reader :level

  def initialize = @level = 2
  define_method(:sum) { |a, b| super(a, b) * level }
  define_method(:count) { super }

  private

  def hidden = 1
end
p Dim, Dim.new.sum(1, 2), Dim.superclass, Dim.new.is_a?(Light), Class.new.name, Light.subclasses, Dim.new.respond_to?(:hidden)
try { Dim.new.count }
try { Class.new(1) }
try { class Dim < String; end }

module Loud
  def self.prepended(base) = puts("prepended to #{base}")
  def sum(...) = "#{super}!"
end
Light.prepend(Loud)
p light.sum(1, 1), Dim.ancestors.first(3), Light.include?(Loud), Light.instance_method(:sum).owner
Light.remove_method(:total)
Dim.undef_method(:red?)
try { light.total(1, 2) }
try { Dim.new.red? }
try { Dim.remove_method(:total) }
class Light
  undef green?
end
p Light.instance_methods(false).sort, Light.private_instance_methods(false).sort, Dim.method_defined?(:red?)

one, other = Light.new, Light.new
def one.count = super + 100
class << one
  attr_accessor :tag
  def own = :own
end
one.tag = 1
one.define_singleton_method(:double) { |x| x * 2 }
other.extend(Module.new { def count = :mixed })
p [one, other, light].map(&:count), one.tag, one.double(2), one.singleton_methods.sort, light.respond_to?(:own)
p one.clone.own, one.dup.respond_to?(:own), one.class, one.is_a?(one.singleton_class), light.is_a?(one.singleton_class)
text = +"text"
def text.shout = upcase
list = [2, 1].extend(Comparable)
p text.shout, list.is_a?(Comparable), [1].is_a?(Comparable), nil.singleton_class
shown = Object.new
def shown.to_s = "shown"
def shown.each = yield(5)
puts shown, "#{shown}"
p shown.extend(Enumerable).map { _1 + 1 }
try { "other".shout }
try { 1.singleton_class }
try { Object.new.freeze.extend(Comparable) }

outer = 3
p one.instance_eval { @tag + outer }, one.instance_exec(4) { |x| @fresh = x + double(1) }, 5.instance_eval { self + _1 }
one.instance_eval { def later = @fresh }
Light.instance_eval { def build = new }
Light.class_exec(6) { |x| define_method(:six) { x } }
p one.later, light.respond_to?(:later), Light.build.six, one.instance_variables
Point = Struct.new(:x) { define_method(:shifted) { x + outer } }
p Point.new(1).shifted

bag = Object.new
%w[b a].each { |name| bag.instance_variable_set("@#{name}", name * 2) }
p bag.instance_variables, bag.instance_variable_get(:@a), bag.dup.instance_variable_get("@b"), bag.instance_variable_get(:@c)
p bag.remove_instance_variable(:@b), bag.instance_variable_defined?(:@b), Dim.new.instance_variable_defined?(:@level)
Light.instance_variable_set(:@shared, 1)
Light.class_variable_set(:@@all, 2)
p Light.instance_variables, Dim.class_variable_get(:@@all), Light.class_variables, Light.class_variable_defined?(:@@none)
try { bag.instance_variable_get("a") }
try { bag.freeze.instance_variable_set(:@a, 1) }

module Outer
  Inner = Module.new
  def self.const_missing(name) = name == :Lazy ? const_set(name, 9) : super
  p Module.nesting
end
Outer::Inner.const_set(:DEEP, 1)
p Object.const_get("Outer::Inner::DEEP"), Outer.const_get(:Array), Outer::Lazy, Outer.constants.sort, Outer::Inner
p Outer.const_defined?(:Array), Outer.const_defined?(:Array, false), Object.const_defined?("Outer::None")
p Outer.send(:remove_const, :Lazy), Outer.const_defined?(:Lazy)
try { Outer::None }
try { Outer.const_get(:lower) }

class Traced
  def self.inherited(subclass) = puts("inherited by #{subclass.name.inspect}")
  def self.method_added(name) = puts("added #{name} after #{instance_methods(false).size - 1}")
  def one = 1
  attr_reader :two
end
Class.new(Traced)

class Stack
  extend Forwardable
  include Enumerable
  LIMITS = [1, 9].freeze
  def_delegators :@items, :each, :size, :<<, :[]=
  def_delegator :@items, :last, :top
  def_delegator "self.class", :name, :kind
  delegate %i[minmax] => "Stack::LIMITS"

  def initialize = @items = []
end
stack = Stack.new
stack << 1 << 2
stack[0] = 5
p stack.size, stack.top, stack.top(2), stack.map { _1 * 2 }, stack.kind, stack.minmax
