# What a struct can do besides the accessors that `Struct.new` gives it.
class Struct
  include Enumerable
  include Core::SingleValues

  def self.__member_list = __members.dup
  def self.inspect = __keyword_init? ? "#{self}(keyword_init: true)" : to_s
  def members = __members.dup
  def size = __members.size
  def to_a = __values
  alias length size
  alias values to_a
  alias deconstruct to_a

  def to_h = __members.zip(__values).to_h { |member, value| block_given? ? yield(member, value) : [member, value] }

  def dig(name, *path)
    is_name = Prim.is_a?(name, Symbol) || Prim.is_a?(name, String)
    position = is_name ? __members.index(name.to_sym) : Core.int(name)
    Core.dig(position && __values[position], path)
  end

  def values_at(*indices)
    __values.values_at(*indices.map { |index| Prim.is_a?(index, Range) ? index : __position(Core.int(index)) })
  end

  def [](name) = __member(__position(name))

  def []=(name, value)
    position = __position(name)
    Core.frozen(self) if frozen?
    __set_member(position, value)
    value
  end

  def __position(name)
    if Prim.is_a?(name, Symbol) || Prim.is_a?(name, String)
      __members.index(name.to_sym) || raise(NameError, "no member '#{name}' in struct")
    else
      index = Core.int(name)
      count = __members.size
      if index >= count || index < -count
        raise IndexError, "offset #{index} too #{index < 0 ? "small" : "large"} for struct(size:#{count})"
      end

      index % count
    end
  end

  def each
    return __enumerator(:each) { |block| each(&block) } unless block_given?

    index = -1
    yield __member(index) while Prim.lt(index = Prim.plus(index, 1), size)
    self
  end
  alias __each each

  def each_pair
    return __enumerator(:each_pair) { |block| each_pair(&block) } unless block_given?

    __members.each_with_index { |member, index| yield [member, __member(index)] }
    self
  end

  def ==(other) = equal?(other) || (other.instance_of?(self.class) && __values == other.__values)
  def eql?(other) = equal?(other) || (other.instance_of?(self.class) && __values.eql?(other.__values))
  def hash = Prim.wrap_add(__values.hash, Prim.struct_number)

  def inspect = Core.inspect_record(self, "struct")
  alias to_s inspect
end

module Core
  def self.inspect_record(record, kind)
    name = Host.module_name(record.class)
    unless_cyclic(record, :inspect, "#<#{kind} #{name}:...>") do
      fields = record.__members.zip(record.__values).map do |member, value|
        "#{member.__identifier?(0, "") ? member : member.inspect}=#{value.inspect}"
      end
      "#<#{kind} #{name}#{" " if name && !fields.empty?}#{fields.join(", ")}>"
    end
  end
end
