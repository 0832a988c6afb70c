# ENV starts empty, so that a run does not depend on where it happens.
#
# Loaded for: ENV
module Core
  class Environment
    include Enumerable

    fields table: :any

    unsupported %i[assoc clone delete_if dup except filter filter! freeze has_value? invert keep_if key merge! rassoc rehash
                   reject reject! replace select select! shift slice update value?]

    def __table = @table ||= {}
    def [](name) = __table[Core.string(name)]
    def key?(name) = __table.key?(Core.string(name))
    def delete(name, &block) = __table.delete(Core.string(name), &block)
    def values_at(*names) = names.map { |name| self[name] }
    def to_hash = __table.dup
    def to_h(&block) = to_hash.to_h(&block)
    def keys = __table.keys
    def values = __table.values
    def size = __table.size
    def empty? = __table.empty?
    def clear = __table.clear && self
    def each(&block) = block ? to_hash.each(&block) && self : to_hash.each
    def each_key(&block) = block ? keys.each(&block) && self : keys.each
    def each_value(&block) = block ? values.each(&block) && self : values.each
    def inspect = __table.inspect
    def to_s = "ENV".dup

    def fetch(name, default = Prim.undefined)
      return self[name] if key?(name)
      return yield(name) if block_given?

      Prim.undefined?(default) ? raise(KeyError.new("key not found: #{name.inspect}", receiver: self, key: name)) : default
    end

    def []=(name, value)
      value.nil? ? delete(name) : __table[Core.string(name)] = Core.string(value).dup.freeze
      value
    end

    alias store []=
    alias has_key? key?
    alias include? key?
    alias member? key?
    alias each_pair each
    alias length size
  end
end

ENV = Prim.new(Core::Environment)
