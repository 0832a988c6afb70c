# Method objects. Each is a copy of a prototype, whose hidden class says what it runs.
# Loaded for: method public_method singleton_method instance_method public_instance_method Method UnboundMethod parameters
module Core
  # What bound and unbound methods share.
  module Described
    def name = Host.about_method(__prototype)[0]
    def original_name = Host.about_method(__prototype)[1]
    def owner = Host.about_method(__prototype)[2]
    def arity = __prototype.__arity
    def parameters = Core.parameters(__prototype)
    def hash = original_name.hash

    # A method of a class relies on the fields of its instances.
    def __as_method_of(target)
      return __prototype if target <= owner || !Prim.is_a?(owner, Class)
      raise TypeError, "can't bind singleton method to a different class" if owner.singleton_class?

      raise TypeError, "bind argument must be a subclass of #{owner}"
    end
  end

  def self.parameters(callable)
    (Host.parameters(callable) || outside_subset("`parameters` of a built-in method")).map(&:dup)
  end
end

class Method
  include Core::Described

  fields receiver: :any
  unsupported %i[inspect to_s]

  class << self
    unsupported %i[new allocate]
  end

  intrinsic def call(...) = @receiver.__run_method(...)
  alias [] call
  alias === call

  intrinsic def to_proc = Prim.forwarder
  intrinsic def __to_block = to_proc
  def curry(...) = to_proc.curry(...)
  def >>(other) = Core.compose(self, other)
  def <<(other) = Core.compose(Prim.is_a?(other, Proc) ? other.method(:call) : other, self)

  def receiver = @receiver
  def unbind = Prim.new(UnboundMethod, self)
  def super_method = Host.super_method(self)&.__bind(@receiver)

  def ==(other) = Prim.is_a?(other, Method) && Prim.same?(@receiver, other.receiver) && Host.same_method(self, other)
  alias eql? ==

  intrinsic def __prototype = self
  intrinsic def __arity = Prim.arity
  def __bind(receiver) = Host.bind(self, receiver).__copy_for(receiver)

  def __copy_for(receiver)
    copy = Prim.copy
    Prim.set(copy, Method, :receiver, receiver)
    copy
  end
end

class UnboundMethod
  include Core::Described

  fields prototype: :any
  unsupported %i[inspect to_s]

  class << self
    unsupported %i[new allocate]
  end

  def bind(receiver)
    return @prototype.__bind(receiver) if !Prim.is_a?(owner, Class) || owner.__instance?(receiver)
    raise TypeError, "singleton method called for a different object" if owner.singleton_class?

    raise TypeError, "bind argument must be an instance of #{owner}"
  end

  def bind_call(receiver, ...) = bind(receiver).call(...)
  def super_method = Host.super_method(@prototype)&.unbind

  def ==(other) = Prim.is_a?(other, UnboundMethod) && Host.same_method(@prototype, other.__prototype)
  alias eql? ==

  intrinsic def __prototype = @prototype
end

module Kernel
  def method(name) = __method_object(Core.symbol(name), true)
  def public_method(name) = __method_object(Core.symbol(name), false)

  def singleton_method(name)
    found = __origin.singleton_class? && Host.find_method(Method, __origin, Core.symbol(name), false)
    return found.__bind(self) if found && __singleton_owners.include?(found.owner)

    Core.name_error("undefined singleton method '#{name}' for '#{inspect}'", Core.symbol(name), self)
  end

  def __method_object(name, include_private)
    is_claimed = !Host.responds(__representative, name, include_private) && __claims?(name, include_private)
    (is_claimed ? Host.find_method(Method, __origin, name, true) : __origin.__prototype(name, include_private)).__bind(self)
  end
end

class Module
  def instance_method(name) = __prototype(Core.symbol(name), true).unbind
  def public_instance_method(name) = __prototype(Core.symbol(name), false).unbind

  def __prototype(name, include_private)
    found = Host.find_method(Method, self, name, false)
    visibility = Host.about_method(found)[3] if found && !include_private
    return found if found && (include_private || visibility == :public)

    place = "#{Prim.is_a?(self, Class) ? "class" : "module"} '#{self}'"
    problem = found ? "method '#{name}' for #{place} is #{visibility}" : "undefined method '#{name}' for #{place}"
    Core.name_error(problem, name, self)
  end
end

class Proc
  def parameters(lambda: nil)
    is_strict = lambda.nil? ? lambda? : lambda
    Core.parameters(self).each { |parameter| parameter[0] = :opt if parameter[0] == :req && !is_strict }
  end
end
