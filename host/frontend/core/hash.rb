# Hash: the table itself.
#
# `entries` holds a key, a value and a hash code for each entry, in order of insertion. `index` is an open-addressing
# table of positions in `entries`, at most half full. A deleted entry stays as a tombstone until the next rebuild.
class Hash
  include Enumerable
  include Core::SingleValues

  # The entries that may be live lie from position `oldest` up to `used`. `visits` counts the loops over them.
  fields size: :length, entries: :slots, index: :slots, oldest: :length, used: :length, frozen: :any,
         default: :any, default_proc: :any, visits: :length

  def self.[](*items)
    source = Prim.try(Prim.try(items[0], :to_hash), :to_ary) if items.size == 1
    return allocate.merge!(source) if Prim.is_a?(source, Hash)
    raise ArgumentError, "odd number of arguments for Hash" if items.size.odd? && !Prim.is_a?(source, Array)

    (source || items.each_slice(2)).each_with_object(allocate) do |item, table|
      pair = Prim.try(item, :to_ary)
      unless Prim.is_a?(pair, Array)
        raise ArgumentError, "wrong element type #{Core.describe(item)} at #{source.index(item)} (expected array)"
      end
      raise ArgumentError, "invalid number of elements (#{pair.size} for 1..2)" unless pair.size.between?(1, 2)

      table[pair[0]] = pair[1]
    end
  end

  def initialize(default = Prim.undefined, capacity: nil, &default_proc)
    raise ArgumentError, "wrong number of arguments (given 1, expected 0)" if block_given? && !Prim.undefined?(default)

    Core.frozen(self) if Prim.frozen?
    @default = Prim.undefined?(default) ? nil : default
    @default_proc = default_proc&.__as_default
    self
  end

  def __detach_from(_original)
    @entries = Core.copy_row(@entries)
    @index = Core.copy_row(@index)
    @visits = 0
  end

  intrinsic def size = @size
  intrinsic def empty? = Prim.eq(@size, 0)
  alias length size

  intrinsic def [](key)
    position = key.__find_in(self)
    return Prim.slot(@entries, Prim.plus(position, Core::VALUE)) if Prim.ge(position, 0)

    return default(key) if Prim.defines?(:default)

    @default_proc ? @default_proc.call(self, key) : @default
  end

  intrinsic def []=(key, value)
    key.__store_in(self, value)
    value
  end
  alias store []=
  alias __store []=

  intrinsic def key?(key) = Prim.ge(key.__find_in(self), 0)
  alias has_key? key?
  alias include? key?
  alias member? key?
  alias __holds? key?

  # The value, or else `Prim.undefined`.
  intrinsic def __keyword(key)
    position = key.__find_in(self)
    Prim.ge(position, 0) ? Prim.slot(@entries, Prim.plus(position, Core::VALUE)) : Prim.undefined
  end

  intrinsic def fetch(key, default = Prim.undefined)
    value = __keyword(key)
    return value unless Prim.undefined?(value)
    return yield(key) if block_given?

    Prim.undefined?(default) ? __key_not_found(key) : default
  end

  def __key_not_found(key) = raise(KeyError.new("key not found: #{key.inspect}", receiver: self, key: key))

  # Adds a key, and tells whether it is new.
  def __add?(key)
    before = @size
    self[key] = true
    Prim.gt(@size, before)
  end

  # Adds an entry for a key that has none.
  def __append(key, value, code)
    Core.fail(RuntimeError, "can't add a new key into hash during iteration") if Prim.gt(@visits, 0)
    __rebuild(Prim.times(@size, 2)) if Prim.eq(@used, Prim.words(@entries))
    __insert(key, value, code)
  end

  # The same, when there is room.
  def __insert(key, value, code)
    position = @used
    Prim.set_slot(@entries, position, key)
    Prim.set_slot(@entries, Prim.plus(position, Core::VALUE), value)
    Prim.set_slot(@entries, Prim.plus(position, Core::CODE), code)
    @used = Prim.plus(position, Core::ENTRY)
    @size = Prim.plus(@size, 1)

    # Taking over a tombstone's place keeps probes short when one key is deleted and added again and again.
    mask = Prim.minus(Prim.words(@index), 1)
    probe = Prim.and(code, mask)
    until Prim.lt(taken = Prim.slot(@index, probe), 0) || Prim.undefined?(Prim.slot(@entries, taken))
      probe = Prim.and(Prim.plus(probe, 1), mask)
    end
    Prim.set_slot(@index, probe, position)
  end

  # Moves the live entries to a table with room for at least `wanted`.
  def __rebuild(wanted)
    capacity = 4
    capacity = Prim.times(capacity, 2) while Prim.lt(capacity, wanted)
    old = @entries
    position = @oldest
    used = @used
    @entries = Prim.new_slots(Prim.times(capacity, Core::ENTRY), nil)
    @index = Prim.new_slots(Prim.times(capacity, 2), -1)
    @size = @oldest = @used = 0
    while Prim.lt(position, used)
      key = Prim.slot(old, position)
      value = Prim.slot(old, Prim.plus(position, Core::VALUE))
      __insert(key, value, Prim.slot(old, Prim.plus(position, Core::CODE))) unless Prim.undefined?(key)
      position = Prim.plus(position, Core::ENTRY)
    end
    self
  end

  def delete(key)
    Core.frozen(self) if @frozen
    position = key.__find_in(self)
    return __remove(position) if Prim.ge(position, 0)

    yield key if block_given?
  end

  def shift
    Core.frozen(self) if @frozen
    [Prim.slot(@entries, @oldest), __remove(@oldest)] unless empty?
  end

  # Makes the entry a tombstone and gives its value.
  def __remove(position)
    value = Prim.slot(@entries, Prim.plus(position, Core::VALUE))
    Prim.set_slot(@entries, position, Prim.undefined)
    Prim.set_slot(@entries, Prim.plus(position, Core::VALUE), nil)
    Prim.set_slot(@entries, Prim.plus(position, Core::CODE), -1)
    @size = Prim.minus(@size, 1)
    while Prim.lt(@oldest, @used) && Prim.undefined?(Prim.slot(@entries, @oldest))
      @oldest = Prim.plus(@oldest, Core::ENTRY)
    end
    value
  end

  def clear
    Core.frozen(self) if @frozen
    @size = @oldest = @used = 0
    __rebuild(0)
  end

  def __each_entry
    @visits = Prim.plus(@visits, 1)
    position = @oldest
    while Prim.lt(position, @used)
      key = Prim.slot(@entries, position)
      yield key, Prim.slot(@entries, Prim.plus(position, Core::VALUE)) unless Prim.undefined?(key)
      position = Prim.plus(position, Core::ENTRY)
    end
    self
  ensure
    @visits = Prim.minus(@visits, 1)
  end

  def each
    return __enumerator(:each) { |block| each(&block) } unless block_given?

    __each_entry { |key, value| yield [key, value] }
  end
  alias each_pair each
  alias __each each
end

module Core
  # The words of an entry of a Hash, and where its value and hash code lie after its key.
  ENTRY = 3
  VALUE = 1
  CODE = 2

  def self.new_hash(count) = Prim.eq(count, 0) ? Prim.new(Hash) : Prim.new(Hash).__rebuild(count)

  def self.copy_row(row)
    copy = Prim.new_slots(Prim.words(row), nil)
    Prim.copy_slots(copy, 0, row, 0, Prim.words(row))
    copy
  end
end

class Proc
  intrinsic def __as_default
    raise TypeError, "default_proc takes two arguments" if Prim.lambda? && arity != 2 && !arity.between?(-3, -1)

    self
  end
end

# Lookup is a method of the key, so each class of keys gets its own copy in which `hash` and `eql?` are known.
module Kernel
  intrinsic def __hash_code = Core.scatter(Core.hash_bits(self.hash))

  # What a Hash keeps when it is given this key.
  intrinsic def __as_key = self

  # The position of this key's entry, or -1.
  def __find_in(table, code = Prim.by_identity? ? __code_in(table) : __hash_code)
    return -1 if Prim.eq(Prim.get(table, Hash, :size), 0)

    entries = Prim.get(table, Hash, :entries)
    index = Prim.get(table, Hash, :index)
    mask = Prim.minus(Prim.words(index), 1)
    probe = Prim.and(code, mask)
    while Prim.ge(position = Prim.slot(index, probe), 0)
      key = Prim.slot(entries, position)
      return position if Prim.same?(self, key)

      if Prim.not(Prim.int?(self)) && Prim.eq(code, Prim.slot(entries, Prim.plus(position, Core::CODE))) &&
         !(Prim.by_identity? && table.compare_by_identity?) && self.eql?(key)
        # The user's `eql?` may have changed the table.
        return Prim.same?(entries, Prim.get(table, Hash, :entries)) ? position : __find_in(table, code)
      end
      probe = Prim.and(Prim.plus(probe, 1), mask)
    end
    -1
  end

  def __store_in(table, value)
    Core.frozen(table) if Prim.get(table, Hash, :frozen)
    code = Prim.by_identity? ? __code_in(table) : __hash_code
    position = __find_in(table, code)
    return table.__append(Prim.by_identity? && table.compare_by_identity? ? self : __as_key, value, code) if Prim.lt(position, 0)

    Prim.set_slot(Prim.get(table, Hash, :entries), Prim.plus(position, Core::VALUE), value)
  end
end
