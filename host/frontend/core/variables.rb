# Instance variables and class variables by name.
# Loaded for: instance_variable_get instance_variable_set instance_variable_defined? instance_variables
# Loaded for: remove_instance_variable class_variable_get class_variable_set class_variable_defined? class_variables
module Kernel
  intrinsic def instance_variable_get(name) = instance_variable_get(name)
  intrinsic def instance_variable_set(name, value) = instance_variable_set(name, value)
  def instance_variable_defined?(name) = !!__variable_stamp(name)

  def instance_variables
    return __variables.map(&:first) unless Prim.is_only_instance?

    Host.static_variables(self, false).dup
  end

  def remove_instance_variable(name)
    value = instance_variable_get(name)
    Core.frozen(self) if frozen?
    Core.name_error("instance variable #{name} not defined for #{__address_text}", name, self) unless __variable_stamp(name)
    __remove_variable(name)
    value
  end

  def __reader = Core.symbol(self).__reader
  def __writer = Core.symbol(self).__writer
  def __stamp_reader = Core.symbol(self).__stamp_reader
  def __remover = Core.symbol(self).__remover
end

class Symbol
  fields reader: :any, writer: :any, stamp_reader: :any, remover: :any

  intrinsic def __reader = @reader ||= __variable_dispatcher(:instance_variable_get)
  intrinsic def __writer = @writer ||= __variable_dispatcher(:instance_variable_set)
  intrinsic def __stamp_reader = @stamp_reader ||= __variable_dispatcher(:__variable_stamp)
  intrinsic def __remover = @remover ||= __variable_dispatcher(:__remove_variable)

  def __variable_dispatcher(method)
    Host.dispatcher(method, self) || Core.name_error("'#{self}' is not allowed as an instance variable name", self, nil)
  end
end

class Module
  def class_variable_defined?(name) = !Prim.undefined?(Host.class_variable(self, __class_variable_name(name)))
  def class_variables(inherit = true) = __lineage(inherit).flat_map { |owner| Host.static_variables(owner, true) }.uniq

  def class_variable_get(name)
    value = Host.class_variable(self, name = __class_variable_name(name))
    Prim.undefined?(value) ? Core.name_error("uninitialized class variable #{name} in #{self}", name, self) : value
  end

  def class_variable_set(name, value)
    Host.set_class_variable(self, __class_variable_name(name), value)
    value
  end

  def __class_variable_name(given)
    name = Core.symbol(given)
    return name if name.start_with?("@@") && name.__identifier?(2, "")

    Core.name_error("'#{name}' is not allowed as a class variable name", given, self)
  end
end
