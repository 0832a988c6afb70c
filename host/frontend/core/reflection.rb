# Lists of methods and ancestors.
# Loaded for: ancestors included_modules subclasses attached_object singleton_class? method.rb
# Loaded for: instance_methods public_instance_methods protected_instance_methods private_instance_methods
# Loaded for: method_defined? public_method_defined? protected_method_defined? private_method_defined?
# Loaded for: methods public_methods protected_methods private_methods singleton_methods
class Module
  def ancestors = __lineage(true).dup
  def included_modules = __lineage(true).reject { |other| equal?(other) || Prim.is_a?(other, Class) }
  def singleton_class? = !!Host.attached_object(self)

  def instance_methods(inherit = true) = __method_names(__lineage(inherit), inherit, %i[public protected])
  def public_instance_methods(inherit = true) = __method_names(__lineage(inherit), inherit, %i[public])
  def protected_instance_methods(inherit = true) = __method_names(__lineage(inherit), inherit, %i[protected])
  def private_instance_methods(inherit = true) = __method_names(__lineage(inherit), inherit, %i[private])

  def method_defined?(name, inherit = true) = %i[public protected].include?(__visibility(name, inherit))
  def public_method_defined?(name, inherit = true) = __visibility(name, inherit) == :public
  def protected_method_defined?(name, inherit = true) = __visibility(name, inherit) == :protected
  def private_method_defined?(name, inherit = true) = __visibility(name, inherit) == :private

  def __visibility(name, inherit) = Host.visibility(self, Core.symbol(name), inherit)

  def __method_names(owners, inherit, visibilities)
    names = owners.flat_map { |owner| Host.method_names(owner) }.uniq
    names.select { |name| visibilities.include?(__visibility(name, inherit)) }
  end
end

class Class
  def subclasses = Host.subclasses(self).dup
  def attached_object = Host.attached_object(self) || raise(TypeError, "'#{self}' is not a singleton class")
end

module Kernel
  def methods(all = true) = all ? __methods(true, %i[public protected]) : singleton_methods(false)
  def public_methods(all = true) = __methods(all, %i[public])
  def protected_methods(all = true) = __methods(all, %i[protected])
  def private_methods(all = true) = __methods(all, %i[private])

  def singleton_methods(all = true)
    return [] unless __origin.singleton_class?

    __origin.__method_names(all ? __singleton_owners : [__origin], true, %i[public protected])
  end

  # The class from which the search for a method starts.
  def __origin = Host.class_of(__representative)

  def __singleton_owners = __origin.__lineage(true) - self.class.__lineage(true)

  def __methods(all, visibilities)
    __origin.__method_names(all ? __origin.__lineage(true) : __singleton_owners + [self.class], true, visibilities)
  end
end
