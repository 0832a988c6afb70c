# Data: values with members that never change.
# Loaded for: Data
class Data
  fields frozen: :any

  def self.define(*members, &block)
    members.map! { |member| Core.symbol(member) }
    writer = members.find { |member| member.end_with?("=") }
    raise ArgumentError, "invalid data member: #{writer}" if writer

    Host.new_struct(self, members, Prim.undefined).__announce.__with_body(&block)
  end

  def self.new(...) = __missing(:method, :new, ...)
  def self.__member_list = Prim.members.dup

  # What `new` means in a class that `define` has made.
  intrinsic def self.__new(...)
    object = Prim.allocate
    object.__construct(...)
    object
  end

  intrinsic def __construct(...)
    Prim.fills_members? && !Prim.overrides?(self, :initialize) ? initialize(...) : __construct_by_name(...)
  end

  def __construct_by_name(*values, **named)
    values = values.__with_keywords(named.__unless_empty) unless values.empty?
    if values.size > __members.size
      raise ArgumentError, "wrong number of arguments (given #{values.size}, expected #{"0.." unless __members.empty?}#{__members.size})"
    end

    initialize(**(values.empty? ? named : __members.first(values.size).zip(values).to_h))
  end

  intrinsic def initialize(...)
    Core.frozen(self) if frozen?
    Prim.fills_members? ? Prim.initialize_struct : __fill(...)
    Prim.freeze
  end

  def __fill(given = {})
    given = Core.table(given).transform_keys { |key| Prim.is_a?(key, String) ? key.to_sym : key }
    Core.wrong_keywords("missing", __members - given.keys) if given.size < __members.size
    Core.refuse_other_keywords(given, __members)
    __members.each_with_index { |member, index| Prim.set_member(self, index, given[member]) }
  end

  def initialize_copy(_original) = freeze

  intrinsic def __members = Prim.members
  intrinsic def __values = Prim.member_values
  intrinsic def __member(index) = Prim.member(self, index)

  def members = __members.dup
  def deconstruct = __values
  def deconstruct_keys(keys) = Core.chosen_members(self, keys)
  def to_h = __members.zip(__values).to_h { |member, value| block_given? ? yield(member, value) : [member, value] }
  def with(**changes) = changes.empty? ? self : self.class.__new(**to_h.merge(changes))

  def ==(other) = equal?(other) || (other.instance_of?(self.class) && __values == other.__values)
  def eql?(other) = equal?(other) || (other.instance_of?(self.class) && __values.eql?(other.__values))
  def hash = Prim.wrap_add(__values.hash, Prim.struct_number)

  def inspect = Core.inspect_record(self, "data")
  alias to_s inspect
end
