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
    self.default = nil
    @default_proc = block&.to_proc
  end

  def each_key
    return __enumerator { |block| each_key(&block) } unless block_given?

    __each_entry { |key, _value| yield key }
  end

  def each_value
    return __enumerator { |block| each_value(&block) } unless block_given?

    __each_entry { |_key, value| yield value }
  end

  def keys = __collect { |key, _value| key }
  def values = __collect { |_key, value| value }
  def to_a = __collect { |key, value| [key, value] }

  def map(&block)
    return __enumerator { |given| map(&given) } unless block_given?

    block.__needs_two? ? __collect(&block) : __collect { |key, value| yield [key, value] }
  end
  alias collect map

  def find(&block) = block&.__needs_two? ? super() { |key, value| yield key, value } : super(&block)
  alias detect find

  def __collect
    result = Prim.new(Array, 0, Prim.new_slots(@size, nil))
    __each_entry { |key, value| result << yield(key, value) }
    result
  end

  def values_at(*keys) = keys.map { |key| self[key] }
  def fetch_values(*keys, &block) = keys.map { |key| fetch(key, &block) }
  def dig(key, *path) = Core.dig(self[key], path)
  def assoc(key) = key?(key) ? [key, self[key]] : nil
  def key(wanted) = find { |_key, value| Core.equals?(value, wanted) }&.first
  def value?(wanted) = any? { |_key, value| Core.equals?(value, wanted) }
  alias has_value? value?

  def to_h
    return super() { |key, value| yield key, value } if block_given?

    Prim.exact?(self, Hash) ? self : {}.replace(self)
  end

  def to_hash = self
  def to_proc = ->(key) { self[key] }
  def flatten(depth = 1) = to_a.flatten(depth)

  def select
    return __enumerator { |block| select(&block) } unless block_given?

    result = {}
    __each_entry { |key, value| result[key] = value if yield key, value }
    result
  end
  alias filter select

  def reject
    return __enumerator { |block| reject(&block) } unless block_given?

    select { |key, value| !yield(key, value) }
  end

  def reject!
    return __enumerator { |block| reject!(&block) } unless block_given?

    Core.frozen(self) if @frozen
    before = @size
    __each_entry { |key, value| delete(key) if yield key, value }
    self if @size != before
  end

  def select!
    return __enumerator { |block| select!(&block) } unless block_given?

    reject! { |key, value| !yield(key, value) }
  end
  alias filter! select!

  def delete_if(&block) = reject!(&block) || self
  def keep_if(&block) = select!(&block) || self
  def compact = reject { |_key, value| value.nil? }
  def compact! = reject! { |_key, value| value.nil? }

  def slice(*keys) = keys.select { |key| key?(key) }.to_h { |key| [key, self[key]] }
  def except(*keys) = __except(keys)

  def __except(keys)
    unwanted = keys.__lookup
    result = {}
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
    return self if equal?(Core.table(other))

    clear.merge!(other)
    @default = other.default
    @default_proc = other.default_proc
    self
  end

  def rehash
    pairs = to_a
    clear.merge!(pairs.to_h)
  end

  def invert = to_h { |key, value| [value, key] }

  def transform_values
    return __enumerator { |block| transform_values(&block) } unless block_given?

    result = Core.new_hash(@size)
    __each_entry { |key, value| result[key] = yield value }
    result
  end

  def transform_values!
    return __enumerator { |block| transform_values!(&block) } unless block_given?

    __each_entry { |key, value| self[key] = yield value }
  end

  def transform_keys(renames = nil)
    return __enumerator { |block| transform_keys(&block) } unless renames || block_given?

    to_h { |key, value| [renames&.key?(key) ? renames[key] : block_given? ? yield(key) : key, value] }
  end

  def transform_keys!(...)
    renamed = transform_keys(...)
    clear.merge!(renamed)
  end

  def ==(other) = equal?(other) || (Prim.is_a?(other, Hash) && @size == other.size && self <= other)
  def <=(other) = __within?(Core.table(other)) { |mine, theirs| Core.inner_equal?(mine, theirs) }
  def >=(other) = Core.table(other) <= self
  def <(other) = self <= other && @size < other.size
  def >(other) = Core.table(other) < self

  def eql?(other)
    Prim.is_a?(other, Hash) && @size == other.size && __within?(other) { |mine, theirs| Core.inner_eql?(mine, theirs) }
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
