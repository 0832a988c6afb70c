# Methods of one object. An ordinary object that has some gets a stand-in, whose class is its singleton class.
module Kernel
  def singleton_class = __singleton_class
  def define_singleton_method(name, ...) = Host.class_of(__own_singleton).__define_method(name, ...)

  def extend(first, *more)
    Core.mixins(first, more).each do |last|
      last.__send__(:extend_object, self)
      last.__send__(:extended, self)
    end
    self
  end

  def __singleton_class = Host.class_of(__singleton)

  # `[]` would ask the table for its `default`, which may be a singleton method, and so come back here.
  intrinsic def __stand_in = Prim.declares?(:singleton) ? @singleton : $__stand_ins&.fetch(Prim.identity(self), nil)

  # An object from whose class the search for a method starts.
  intrinsic def __representative = Prim.is_only_instance? ? self : __stand_in || self

  # The same, with a class that no other object has.
  def __singleton
    return self if Prim.is_only_instance? || !self || Prim.same?(self, true)

    Core.fail(TypeError, "can't define singleton") if Prim.is_a?(self, Integer) || Prim.float?(self) || Prim.exact?(self, Symbol)
    return @singleton ||= Host.stand_in(self) if Prim.declares?(:singleton)

    __stand_in || (($__stand_ins ||= {})[Prim.identity(self)] = Host.stand_in(self))
  end

  # The same, when that class is about to change.
  def __own_singleton
    singleton = __singleton
    Prim.frozen? ? Core.frozen(self) : singleton
  end
end

class BasicObject
  def instance_exec(...) = __run_as_self(...)

  def instance_eval(*source, &block)
    Core.evaluable(source, block)
    __run_as_self(self, &block)
  end
end

class Module
  def class_exec(...) = __run_as_body(...)

  def class_eval(*source, &block)
    Core.evaluable(source, block)
    __run_as_body(self, &block)
  end
  alias module_exec class_exec
  alias module_eval class_eval

  private def extend_object(object) = Host.include(Host.class_of(object.__own_singleton), self, false) || object
end

module Core
  def self.evaluable(source, block)
    return if block && source.empty?

    outside_subset("`eval` of a String") unless block || source.empty? || source.size > 3
    raise ArgumentError, "wrong number of arguments (given #{source.size}, expected #{block ? 0 : "1..3"})"
  end
end
