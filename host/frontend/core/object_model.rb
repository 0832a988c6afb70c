# Classes, modules, procs and structs.
class Class
  intrinsic def new(...)
    object = Prim.allocate
    object.initialize(...)
    object
  end

  intrinsic def allocate
    Prim.can_allocate? ? Prim.allocate : Core.fail(TypeError, "allocator undefined for #{self}")
  end

  def superclass = Prim.superclass
end

class Module
  intrinsic def ===(object) = Prim.is_a?(object, self)
  intrinsic def __instance?(object) = Prim.is_a?(object, self)
  intrinsic def __same_class?(other) = Prim.same?(self, other)

  def name = @name ||= Host.module_name(self)
  def to_s = (name || Host.module_text(self)).__literal
  alias inspect to_s

  unsupported %i[freeze dup clone]

  def <=(other) = Host.inherits(self, Core.comparand(other)) || (Host.inherits(other, self) ? false : nil)
  def <=>(other) = equal?(other) ? 0 : other.is_a?(Module) ? { true => -1, false => 1 }[self <= other] : nil
  def <(other) = equal?(other) ? false : self <= other
  def >=(other) = Core.comparand(other) <= self
  def >(other) = Core.comparand(other) < self
  def include?(other) = !equal?(Core.mixin(other)) && Host.inherits(self, other)

  # It and the classes and modules that it inherits from, or else it alone.
  def __lineage(inherit) = inherit ? Host.ancestors(self) : [self]
end

module Kernel
  intrinsic def class = Prim.class
  intrinsic def is_a?(kind) = kind.__instance?(self)
  intrinsic def instance_of?(kind) = kind.__same_class?(Prim.class)
  alias kind_of? is_a?

  def __instance?(_object) = Core.fail(TypeError, "class or module required")
  alias __same_class? __instance?

  def __copy
    copy = Prim.copy
    __copy_side_variables(copy) if $__side_tables
    copy
  end

  private

  intrinsic def proc(&block) = block || Core.need_proc

  def lambda(&block) = proc(&block).lambda? ? block : Core.outside_subset("`lambda` other than as a plain `lambda { }`")
end

# `call`, `[]`, `yield` and `===` go straight to the block's body.
class Proc
  def self.new(*, &block) = equal?(Proc) ? proc(&block) : Core.outside_subset("a subclass of Proc")

  intrinsic def to_proc = self
  intrinsic def __to_block = self
  intrinsic def lambda? = Prim.lambda?
  intrinsic def arity = Prim.arity
end

class Symbol
  fields name: :any, proc: :any

  def to_proc = @proc ||= Host.symbol_proc(self)
  alias __to_block to_proc
end

class Struct
  def self.new(*members, keyword_init: nil, &block)
    name = members.shift unless members.empty? || Prim.is_a?(members.first, Symbol)
    name &&= Core.string(name).to_sym
    raise NameError, "identifier #{name} needs to be constant" if name && !Core.upper?(name.name.getbyte(0) || 0)

    members.map! { |member| Core.symbol(member) }
    struct = Host.new_struct(self, members, keyword_init.nil? ? nil : !!keyword_init)
    Host.set_constant(self, name, struct) if name
    struct.__announce if Prim.defines?(:inherited)
    block ? struct.__with_body(&block) : struct
  end

  intrinsic def self.__members = Prim.members
  intrinsic def __members = Prim.members
  intrinsic def self.__keyword_init? = Prim.keyword_init
  intrinsic def __keyword_init? = Prim.keyword_init
  intrinsic def __values = Prim.member_values
  intrinsic def __member(index) = Prim.member(self, index)
  intrinsic def __set_member(index, value) = Prim.set_member(self, index, value)
  intrinsic def initialize(...) = Prim.initialize_struct

  def __initialize(values, keywords)
    return __initialize([], values[0]) if __keyword_init? && values.size == 1 && Prim.is_a?(values[0], Hash)

    if keywords && values.empty? && __keyword_init? != false
      unknown = keywords.keys - __members
      raise ArgumentError, "unknown keywords: #{unknown.join(", ")}" unless unknown.empty?

      values = __members.map { |member| keywords[member] }
    elsif __keyword_init? && !values.empty?
      raise ArgumentError, "wrong number of arguments (given #{values.size}, expected 0)"
    else
      values = values.__with_keywords(keywords)
      raise ArgumentError, "struct size differs" if values.size > __members.size
    end
    __members.each_index { |index| __set_member(index, values[index]) }
  end
end

module Core
  def self.comparand(given) = given.is_a?(Module) ? given : raise(TypeError, "compared with non class/module")
end

class << self
  def to_s = "main".__literal
  alias inspect to_s
end
