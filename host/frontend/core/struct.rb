# What a struct can do besides the accessors that `Struct.new` gives it.
class Struct
  include Enumerable

  def self.members = __members.dup
  def self.inspect = __keyword_init? ? "#{self}(keyword_init: true)" : to_s
  def members = __members.dup
  def size = __members.size
  def to_a = __values
  alias length size
  alias values to_a
  alias deconstruct to_a

  def to_h(&block) = __members.zip(__values).to_h(&block)
  def values_at(*indices) = __values.values_at(*indices)
  def dig(name, *path) = Core.dig(self[name], path)

  def [](name) = __member(__position(name))

  def []=(name, value)
    Core.frozen(self) if frozen?
    __set_member(__position(name), value)
    value
  end

  def __position(name)
    if Prim.is_a?(name, Symbol) || Prim.is_a?(name, String)
      __members.index(name.to_sym) || raise(NameError, "no member '#{name}' in struct")
    else
      index = Core.int(name)
      count = __members.size
      raise IndexError, "offset #{index} is outside the struct (size: #{count})" if index >= count || index < -count

      index % count
    end
  end

  def each(&block)
    return __enumerator { |given| each(&given) } unless block_given?

    __values.each(&block)
    self
  end

  def each_pair(&block)
    return __enumerator { |given| each_pair(&given) } unless block_given?

    __members.zip(__values, &block)
    self
  end

  def ==(other) = equal?(other) || (other.instance_of?(self.class) && __values == other.__values)
  def eql?(other) = equal?(other) || (other.instance_of?(self.class) && __values.eql?(other.__values))
  def hash = __values.hash

  def inspect
    name = self.class.name
    Core.unless_cyclic(self, :inspect, "#<struct #{name}:...>") do
      fields = __members.zip(__values).map { |member, value| "#{member}=#{value.inspect}" }
      "#<struct #{name}#{" " if name && !fields.empty?}#{fields.join(", ")}>"
    end
  end
  alias to_s inspect
end
