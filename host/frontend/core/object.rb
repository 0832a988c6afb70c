# What every object can do, and the three objects nil, true and false.
class BasicObject
  intrinsic def initialize = nil
  intrinsic def ==(other) = Prim.same?(self, other)
  intrinsic def !=(other) = Prim.not(self == other)
  intrinsic def ! = Prim.not(self)
  intrinsic def equal?(other) = Prim.same?(self, other)
  def __id__ = __object_id
end

module Kernel
  intrinsic def ===(other) = Prim.same?(self, other) || Prim.not(Prim.not(self == other))
  intrinsic def eql?(other) = Prim.same?(self, other)
  intrinsic def nil? = Prim.nil?(self)
  intrinsic def itself = self
  intrinsic def hash = Prim.identity(self)
  intrinsic def frozen? = Prim.frozen?

  def object_id = __object_id

  def __object_id
    return Prim.identity(self) if Prim.float?(self) || Prim.exact?(self, Symbol)
    return Prim.nil?(self) ? 4 : 0 unless self

    true.equal?(self) ? 20 : Core.object_number(Prim.identity(self), self)
  end

  def <=>(other)
    return 0 if Prim.same?(self, other)

    # Comparable's `==` would come straight back here.
    unguarded = Prim.is_a?(self, Comparable) && !Prim.reenters_equality?
    0 if unguarded ? Core.unless_cyclic(self, other, false) { self == other } : self == other
  end

  def freeze
    Prim.freeze
    self
  end

  def dup
    copy = __detached_copy
    copy.initialize_dup(self)
    copy
  end

  def clone(freeze: nil)
    Core.check_freeze(freeze)
    copy = __detached_copy
    Host.copy_singleton(__stand_in, copy.__singleton) if __stand_in
    freeze.nil? ? copy.initialize_clone(self) : copy.initialize_clone(self, freeze: freeze)
    copy.freeze if freeze.nil? ? frozen? : freeze
    copy
  end

  intrinsic def __detached_copy
    copy = __copy
    copy.__detach_from(self)
    copy
  end

  intrinsic def initialize_dup(original) = initialize_copy(original)
  def initialize_clone(original, freeze: nil) = initialize_copy(original)
  intrinsic def initialize_copy(_original) = self

  # Gives a fresh copy storage of its own.
  intrinsic def __detach_from(_original) = nil

  def tap
    yield self
    self
  end

  def then = block_given? ? yield(self) : __enumerator(:then) { |block| block.call(self) }
  alias yield_self then

  def to_s = __address_text

  def inspect
    head = __address_text.chop
    Core.unless_cyclic(self, :inspect, "#{head} ...>") do
      variables = __variables.map { |name, value| " #{name}=#{value.inspect}" }
      "#{head}#{variables.join(",")}>"
    end
  end

  # The address is always zero: a real one would depend on which allocations were optimised away.
  def __address_text = "#<#{self.class}:0x0000000000000000>"
end

module Core
  # Numbers objects in the order of asking. Each entry holds on to its object, so that no other gets its address.
  def self.object_number(key, object) = ((@numbered ||= {})[key] ||= [object, 8 * @numbered.size + 8]).last

  # The result is a lambda unless what runs first is a plain Proc.
  def self.compose(first, second)
    raise TypeError, "callable object is expected" unless first.respond_to?(:call) && second.respond_to?(:call)

    both = ->(*arguments, **keywords, &block) { second.call(first.call(*arguments, **keywords, &block)) }
    return both unless first.is_a?(Proc) && !first.lambda?

    proc { |*arguments, **keywords, &block| both.call(*arguments, **keywords, &block) }
  end

  def self.check_freeze(freeze)
    raise ArgumentError, "unexpected value for freeze: #{freeze.class}" if freeze && !true.equal?(freeze)
  end

  def self.uncopied(value, freeze)
    check_freeze(freeze)
    false.equal?(freeze) ? raise(ArgumentError, "can't unfreeze #{value.class}") : value
  end

  # For values that have no copies and never change.
  module Immediate
    intrinsic def frozen? = true
    intrinsic def freeze = self
    intrinsic def dup = self
    def clone(freeze: nil) = Core.uncopied(self, freeze)
  end
end

class NilClass
  include Core::Immediate

  intrinsic def &(_other) = false
  intrinsic def |(other) = other ? true : false
  alias ^ |

  intrinsic def to_i = 0
  intrinsic def to_f = 0.0
  def to_a = []
  def to_h = {}
  def to_s = ""
  def inspect = "nil".__literal
end

class TrueClass
  include Core::Immediate

  intrinsic def &(other) = other ? true : false
  intrinsic def |(_other) = true
  intrinsic def ^(other) = Prim.not(other)

  def to_s = "true"
  alias inspect to_s
end

class FalseClass
  include Core::Immediate

  intrinsic def &(_other) = false
  intrinsic def |(other) = other ? true : false
  alias ^ |

  def to_s = "false"
  alias inspect to_s
end

class Proc
  unsupported %i[inspect to_s dup clone]

  # A closure has no field for this.
  def freeze = $__frozen_proc = self
  def frozen? = $__frozen_proc ? Core.outside_subset("Proc#frozen? after Proc#freeze") : false

  def >>(other) = Core.compose(self, other)
  def <<(other) = Core.compose(other, self)

  # Whether a Hash must give it a key and a value apart, since it would not spread a pair.
  def __needs_two? = Prim.lambda? && Prim.eq(Prim.arity, 2)

  def curry(count = nil)
    least = arity < 0 ? -arity - 1 : arity
    wanted = count.nil? ? least : Core.int(count)
    if lambda? && (wanted < least || wanted > Prim.most_arguments)
      most = Prim.most_arguments
      expected = most == Core::INT_MAX ? "#{least}+" : most > least ? "#{least}..#{most}" : least
      raise ArgumentError, "wrong number of arguments (given #{wanted}, expected #{expected})"
    end

    __curry(wanted, [])
  end

  def __curry(count, given)
    step = ->(*more) { given.size + more.size >= count ? call(*given, *more) : __curry(count, given + more) }
    lambda? ? step : proc { |*more| step.call(*more) }
  end
end
