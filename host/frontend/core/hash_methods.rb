# Hash: everything that is built on looking up, storing, deleting and visiting entries.
class Hash
  def default(key = Prim.undefined) = @default_proc && !Prim.undefined?(key) ? @default_proc.call(self, key) : @default
  def default_proc = @default_proc

  def default=(value)
    Core.frozen(self) if @frozen
    @default_proc = nil
    @default = value
  end

  def default_proc=(block)
    Core.frozen(self) if @frozen
    @default_proc = block.nil? ? nil : block.__to_block.__as_default
    @default = nil
  end

  def each_key
    return __enumerator(:each_key) { |block| each_key(&block) } unless block_given?

    __each_entry { |key, _value| yield key }
  end

  def each_value
    return __enumerator(:each_value) { |block| each_value(&block) } unless block_given?

    __each_entry { |_key, value| yield value }
  end

  def keys = __collect { |key, _value| key }
  def values = __collect { |_key, value| value }
  def to_a = __collect { |key, value| [key, value] }

  def map(&block)
    return __enumerator(:map) { |given| map(&given) } unless block_given?

    block.__needs_two? ? __collect(&block) : __collect { |key, value| yield [key, value] }
  end
  alias collect map

  def find(if_none = nil, &block)
    block&.__needs_two? ? super(if_none) { |key, value| yield key, value } : super(if_none, &block)
  end
  alias detect find

  def __collect
    result = Prim.new(Array, 0, Prim.new_slots(@size, nil))
    __each_entry { |key, value| result << yield(key, value) }
    result
  end

  def values_at(*keys) = keys.map { |key| self[key] }
  def fetch_values(*keys, &block) = keys.map { |key| fetch(key, &block) }
  def dig(key, *path) = Core.dig(self[key], path)

  def assoc(wanted)
    position = wanted.__find_in(self)
    return find { |key, _value| Core.equals?(wanted, key) } if position < 0

    [Prim.slot(@entries, position), Prim.slot(@entries, position + Core::VALUE)]
  end

  def rassoc(wanted) = find { |_key, value| Core.equals?(wanted, value) }
  def key(wanted) = find { |_key, value| Core.equals?(value, wanted) }&.first
  def value?(wanted) = any? { |_key, value| Core.equals?(value, wanted) }
  alias has_value? value?

  def to_h
    return super() { |key, value| yield key, value } if block_given?

    Prim.exact?(self, Hash) ? self : {}.replace(self)
  end

  def self.try_convert(value) = Core.try_to_hash(value).then { |table| table if Prim.is_a?(table, Hash) }
  def to_hash = self
  def to_proc = ->(key) { self[key] }
  def flatten(depth = 1) = to_a.flatten(Core.int(depth))

  # Makes an empty Hash compare its keys as this one does.
  intrinsic def __alike(empty) = Prim.by_identity? ? empty.__compare_like(self) : empty

  def select
    return __enumerator(:select) { |block| select(&block) } unless block_given?

    result = __alike({})
    __each_entry { |key, value| result[key] = value if yield key, value }
    result
  end
  alias filter select

  def reject
    return __enumerator(:reject) { |block| reject(&block) } unless block_given?

    select { |key, value| !yield(key, value) }
  end

  def reject!
    return __enumerator(:reject!) { |block| reject!(&block) } unless block_given?

    Core.frozen(self) if @frozen
    before = @size
    __each_entry { |key, value| delete(key) if yield key, value }
    self if @size != before
  end

  def select!
    return __enumerator(:select!) { |block| select!(&block) } unless block_given?

    reject! { |key, value| !yield(key, value) }
  end
  alias filter! select!

  def delete_if(&block) = block_given? ? reject!(&block) || self : __enumerator(:delete_if) { |given| delete_if(&given) }
  def keep_if(&block) = block_given? ? select!(&block) || self : __enumerator(:keep_if) { |given| keep_if(&given) }

  def compact = dup.tap { |copy| copy.compact! }

  def compact! = reject! { |_key, value| value.nil? }

  def slice(*keys) = keys.each_with_object(__alike({})) { |key, result| result[key] = self[key] if key?(key) }
  def except(*keys) = __except(keys)

  def __except(keys)
    unwanted = Prim.by_identity? ? slice(*keys) : keys.__lookup
    result = __alike({})
    __each_entry { |key, value| result[key] = value unless unwanted.__holds?(key) }
    result
  end

  def merge(...) = dup.merge!(...)

  def merge!(*others)
    Core.frozen(self) if @frozen
    others.each do |other|
      Core.table(other).__each_entry do |key, value|
        self[key] = block_given? && key?(key) ? yield(key, self[key], value) : value
      end
    end
    self
  end
  alias update merge!

  def __merge(other) = Prim.nil?(other) ? self : merge!(other)

  def replace(other)
    Core.frozen(self) if @frozen
    other = Core.table(other)
    return self if equal?(other)
    raise "can't replace hash during iteration" if @visits > 0

    other.__alike(clear).merge!(other)
    @default = Prim.get(other, Hash, :default)
    @default_proc = other.default_proc
    self
  end

  def rehash
    raise "rehash during iteration" if @visits > 0

    to_a.each_with_object(clear) { |(key, value), table| table[key] = value }
  end

  def invert = to_h { |key, value| [value, key] }

  def transform_values
    return __enumerator(:transform_values) { |block| transform_values(&block) } unless block_given?

    result = __alike(Core.new_hash(@size))
    __each_entry { |key, value| result[key] = yield value }
    result
  end

  def transform_values!
    return __enumerator(:transform_values!) { |block| transform_values!(&block) } unless block_given?

    Core.frozen(self) if @frozen
    __each_entry { |key, value| self[key] = yield value }
  end

  def transform_keys(renames = Prim.undefined)
    return __enumerator(:transform_keys) { |block| transform_keys(&block) } if Prim.undefined?(renames) && !block_given?

    table = Core.table(renames) unless Prim.undefined?(renames)
    to_h { |key, value| [table&.key?(key) ? table[key] : block_given? ? yield(key) : key, value] }
  end

  def transform_keys!(renames = Prim.undefined)
    return __enumerator(:transform_keys!) { |block| transform_keys!(&block) } if Prim.undefined?(renames) && !block_given?

    table = Core.table(renames) unless Prim.undefined?(renames)
    Core.frozen(self) if @frozen
    renamed = {}
    to_a.each do |old, value|
      key = table&.key?(old) ? table[old] : block_given? ? yield(old) : old
      delete(old) unless renamed.key?(old)
      renamed[key] = self[key] = value
    end
    self
  end

  def ==(other)
    return Prim.defines?(:to_hash) && other.__responds?(:to_hash) && !!(other == self) unless Prim.is_a?(other, Hash)
    return false if Prim.by_identity? && !empty? && compare_by_identity? != other.compare_by_identity?

    equal?(other) || (@size == other.size && __within?(other) { |mine, theirs| Core.inner_equal?(mine, theirs) })
  end

  def <=(other) = __within?(Core.table(other)) { |mine, theirs| Core.inner_equal?(mine, theirs) }
  def >=(other) = Core.table(other) <= self
  def <(other) = Core.table(other).then { |table| @size < table.size && self <= table }
  def >(other) = Core.table(other) < self

  def eql?(other)
    return Prim.defines?(:to_hash) && other.__responds?(:to_hash) && !!other.eql?(self) unless Prim.is_a?(other, Hash)

    @size == other.size && __within?(other) { |mine, theirs| Core.inner_eql?(mine, theirs) }
  end

  def __within?(other)
    __each_entry do |key, value|
      theirs = other.__keyword(key)
      return false if Prim.undefined?(theirs) || !yield(value, theirs)
    end
    true
  end

  # A sum, because the order of the entries must not matter.
  def hash = sum(@size) { |pair| pair.__hash_code }

  def inspect
    Core.unless_cyclic(self, :inspect, "{...}".__literal) do
      entries = __collect do |key, value|
        Prim.is_a?(key, Symbol) ? "#{key.__label}: #{value.inspect}" : "#{key.inspect} => #{value.inspect}"
      end
      "{#{entries.join(", ")}}"
    end
  end
  alias to_s inspect
end
