# Constants by name.
# Loaded for: const_get const_set const_defined? remove_const constants private_constant public_constant
class Module
  def const_get(name, inherit = true)
    return __constant_at(Core.symbol(name), inherit) unless inherit && Prim.exact?(name, Symbol)

    value = __constant(name)
    Prim.undefined?(value) ? __missing_constant(name) : value
  end

  def const_defined?(given, inherit = true)
    name = Core.symbol(given)
    *outer, last = __constant_path(name)
    owner = outer.inject(__first_owner(name)) do |found, part|
      return false unless found.__has_constant?(part, inherit)

      found.const_get(part, inherit).tap { |inner| return false unless Prim.is_a?(inner, Module) }
    end
    owner.__has_constant?(last, inherit)
  end

  def const_set(name, value) = Host.set_constant(self, Core.symbol(name).__constant_name, value)
  def private_constant(*names) = __set_privacy(names, true)
  def public_constant(*names) = __set_privacy(names, false)

  def constants(inherit = true)
    owners = __lineage(inherit).take_while { |owner| equal?(Object) || !owner.equal?(Object) }
    owners.flat_map { |owner| Host.constant_names(owner) }.uniq
  end

  def __first_owner(path) = Core.symbol(path).start_with?("::") ? Object : self

  def __constant_path(path)
    parts = path.name.delete_prefix("::").split("::", -1)
    parts.empty? || parts.include?("") ? [path.__constant_name] : parts.map { |part| part.to_sym.__constant_name }
  end

  def __constant_at(path, inherit)
    __constant_path(path).inject(__first_owner(path)) do |owner, name|
      raise TypeError, "#{owner.inspect} does not refer to class/module" unless Prim.is_a?(owner, Module)

      owner.__has_constant?(name, inherit) ? owner.const_get(name) : owner.__missing_constant(name)
    end
  end

  def __has_constant?(name, inherit)
    owners = __lineage(inherit) + (inherit && !Prim.is_a?(self, Class) ? [Object] : [])
    owners.any? { |owner| Host.owns_constant(owner, name) }
  end

  def __own_constant(given)
    name = Core.symbol(given).__constant_name
    Host.owns_constant(self, name) ? name : Core.name_error("constant #{self}::#{name} not defined", name, self)
  end

  def __set_privacy(names, is_private)
    names.each { |name| Host.set_privacy(self, __own_constant(name), is_private) }
    nil
  end

  private def remove_const(given)
    name = __own_constant(given)
    Host.set_privacy(self, name, false)
    const_get(name).tap { Host.remove_constant(self, name) }
  end
end

class Symbol
  fields constant_reader: :any

  intrinsic def __constant_reader
    @constant_reader ||= Host.dispatcher(:__constant, self) || Core.name_error("wrong constant name #{self}", self, nil)
  end

  def __constant_name = __constant_reader && self
end
