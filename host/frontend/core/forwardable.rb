# Methods that pass their arguments on to another object. Each is as quick as one that is written out.
# Loaded for: "forwardable"
module Forwardable
  def def_delegator(accessor, name, new = name) = Core.delegate(self, accessor, name, new)
  def def_delegators(accessor, *names) = Core.delegate_all(self, names => accessor) && names
  def delegate(table) = Core.delegate_all(self, table)
  alias def_instance_delegator def_delegator
  alias def_instance_delegators def_delegators
  alias instance_delegate delegate
end

module SingleForwardable
  def def_delegator(accessor, name, new = name) = Core.delegate(singleton_class, accessor, name, new)
  def def_delegators(accessor, *names) = Core.delegate_all(singleton_class, names => accessor) && names
  def delegate(table) = Core.delegate_all(singleton_class, table)
  alias def_single_delegator def_delegator
  alias def_single_delegators def_delegators
  alias single_delegate delegate
end

module Core
  class << self
    def delegate_all(owner, table)
      table.each_pair do |names, accessor|
        (Array(names).map { |name| symbol(name) } - %i[__send__ __id__]).each { |name| delegate(owner, accessor, name, name) }
      end
    end

    # CRuby evaluates the accessor as code. Here it must be a chain of names.
    def delegate(owner, accessor, name, new)
      accessor = text(accessor)
      first, *links = accessor.gsub("::", ".").split(".", -1).map(&:to_sym)
      is_chain = first && (first.__variable? || first.__identifier?(0, "?!")) && links.all? { it.__identifier?(0, "?!") }
      outside_subset("delegating to `#{accessor}`, which is `eval` of a String,") unless is_chain
      owner = owner.singleton_class unless Prim.is_a?(owner, Module)
      Host.define_delegator(owner, symbol(new), accessor.to_sym, symbol(name))
    end
  end
end
