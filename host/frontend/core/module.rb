# Making and changing classes and modules as a program runs.
class Module
  def self.new(&block)
    Core.outside_subset("a subclass of Module") unless equal?(Module)
    Host.new_module(nil).__with_body(&block)
  end

  def self.allocate = Core.outside_subset("#{self}.allocate")

  def include(first, *more)
    Core.mixins(first, more).each do |last|
      last.__send__(:append_features, self)
      last.__send__(:included, self)
    end
    self
  end

  def prepend(first, *more)
    Core.mixins(first, more).each do |last|
      last.__send__(:prepend_features, self)
      last.__send__(:prepended, self)
    end
    self
  end

  def attr_reader(*names) = names.map { |name| __define_accessor(name, false) }
  def attr_writer(*names) = names.map { |name| __define_accessor(name, true) }
  def attr_accessor(*names) = names.flat_map { |name| attr_reader(name) + attr_writer(name) }
  def attr(*names) = true.equal?(names[1]) ? attr_accessor(names[0]) : attr_reader(*(names - [false]))
  def alias_method(new, old) = Host.alias_method(self, Core.symbol(new), Core.symbol(old))
  def define_method(name, ...) = __define_method(name, ...)
  def remove_method(*names) = names.each { |name| Host.remove_method(self, Core.symbol(name)) } && self
  def undef_method(*names) = names.each { |name| Host.undef_method(self, Core.symbol(name)) } && self
  def private_class_method(*names) = __singleton_class.__change_visibility(names, :private) && self
  def public_class_method(*names) = __singleton_class.__change_visibility(names, :public) && self

  def const_missing(given)
    name = Core.symbol(given)
    path = equal?(Object) ? name : "#{self}::#{name}"
    problem = Host.is_private_constant(self, name) ? "private constant #{path} referenced" : "uninitialized constant #{path}"
    Core.name_error(problem, name, self)
  end

  def __missing_constant(name) = __send__(:const_missing, name)

  def __with_body(&block)
    __run_as_body(self, &block) if block
    self
  end

  def __define_method(name, body = Prim.undefined, &block)
    name = Core.symbol(name)
    Host.define_method(self, name, Prim.undefined?(body) ? block || Core.need_proc : body.__as_method_of(self))
  end

  def __define_accessor(given, writes)
    name = Core.symbol(given)
    raise NameError, "invalid attribute name '#{name}'" unless name.__identifier?(0, "")

    Host.define_accessor(self, name, writes)
    writes ? :"#{name}=" : name
  end

  def __change_visibility(names, visibility)
    names.flatten.each { |name| Host.set_visibility(self, Core.symbol(name), visibility) }
  end

  private

  def append_features(base) = Host.include(base, self, false) || self
  def prepend_features(base) = Host.include(base, self, true) || self
  def included(_base) = nil
  alias extended included
  alias prepended included
  alias method_added included
  alias method_removed included
  alias method_undefined included

  def public(*names) = __set_visibility(names, :public)
  def protected(*names) = __set_visibility(names, :protected)
  def private(*names) = __set_visibility(names, :private)
  def module_function(*names) = __set_visibility(names, :module_function)

  def __set_visibility(names, visibility)
    Core.outside_subset("`#{visibility}` with no names, inside a method or through `send`,") if names.empty?
    __change_visibility(names, visibility)
    names.__pack
  end
end

class Class
  def self.new(parent = Object, &block)
    unless Prim.is_a?(parent, Class)
      raise TypeError, "superclass must be an instance of Class (given #{Host.describe(parent)})"
    end

    Host.new_module(parent).__announce.__with_body(&block)
  end

  # Tells the superclass about this class, the first time that its body is opened.
  def __announce
    superclass.__send__(:inherited, self) if Prim.defines?(:inherited) && !@announced
    @announced = true
    self
  end

  private def inherited(_subclass) = nil
end

class BasicObject
  private

  def singleton_method_added(_name) = nil
  alias singleton_method_removed singleton_method_added
  alias singleton_method_undefined singleton_method_added
end

module Kernel
  def __as_method_of(_owner) = raise(TypeError, "wrong argument type #{self.class} (expected Proc/Method/UnboundMethod)")
end

class Proc
  def __as_method_of(_owner) = self
end

module Core
  class << self
    # The modules to include, in the order of including.
    def mixins(first, more) = [first, *more].each { |given| mixin(given) }.reverse!

    def mixin(given)
      return given if given.is_a?(Module) && !given.is_a?(Class)

      raise TypeError, "wrong argument type #{given.class} (expected Module)"
    end

    # Calls `method_added` and its kin for the change that the host has just made.
    def call_hooks
      while (due = Host.next_hook)
        due[0].__send__(due[1], due[2])
      end
    end

    # Raises the error of the change that has just failed. Its text ends with its class in parentheses.
    def raise_last_error
      message, _, name = Host.last_error.chop.rpartition(" (")
      fail({ "NameError" => NameError, "TypeError" => TypeError }.fetch(name, ArgumentError), message)
    end
  end
end

class << self
  private

  def include(*modules) = Object.include(*modules)
  def define_method(...) = Object.define_method(...)
  def public(*names) = Object.__set_visibility(names, :public)
  def private(*names) = Object.__set_visibility(names, :private)
end
