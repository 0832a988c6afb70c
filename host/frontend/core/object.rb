# What every object can do, and the three objects nil, true and false.
class BasicObject
  intrinsic def initialize = nil
  intrinsic def ==(other) = Prim.same?(self, other)
  intrinsic def !=(other) = Prim.not(self == other)
  intrinsic def ! = Prim.not(self)
  intrinsic def equal?(other) = Prim.same?(self, other)
end

module Kernel
  intrinsic def ===(other) = Prim.same?(self, other) || Prim.not(Prim.not(self == other))
  intrinsic def eql?(other) = Prim.same?(self, other)
  intrinsic def nil? = Prim.nil?(self)
  intrinsic def itself = self
  intrinsic def hash = Prim.identity(self)
  intrinsic def frozen? = Prim.frozen?
  alias object_id hash

  def <=>(other) = Prim.same?(self, other) || self == other ? 0 : nil

  def freeze
    Prim.freeze
    self
  end

  def dup
    copy = __copy
    copy.__detach_from(self)
    copy.initialize_copy(self)
    copy
  end

  def clone(freeze: nil)
    copy = dup
    copy.freeze if freeze.nil? ? frozen? : freeze
    copy
  end

  intrinsic def initialize_copy(_original) = self

  # Gives a fresh copy storage of its own.
  intrinsic def __detach_from(_original) = nil

  def tap
    yield self
    self
  end

  def then = yield(self)
  alias yield_self then

  def to_s = __address_text

  def inspect
    head = __address_text.chop
    Core.unless_cyclic(self, :inspect, "#{head} ...>") do
      variables = __variables.each_slice(2).map { |name, value| " #{name}=#{value.inspect}" }
      "#{head}#{variables.join(",")}>"
    end
  end

  # The address is always zero: a real one would depend on which allocations were optimised away.
  def __address_text = "#<#{self.class}:0x0000000000000000>"
end

module Core
  # For values that have no copies and never change.
  module Immediate
    intrinsic def frozen? = true
    intrinsic def freeze = self
    intrinsic def dup = self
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
  def >>(other) = ->(*arguments) { other.call(call(*arguments)) }
  def <<(other) = ->(*arguments) { call(other.call(*arguments)) }

  # Whether a Hash must give it a key and a value apart, since it would not spread a pair.
  def __needs_two? = Prim.lambda? && Prim.eq(Prim.arity, 2)

  def curry(count = arity < 0 ? -arity - 1 : arity) = __curry(count, [])

  def __curry(count, given)
    return call(*given) if given.size >= count

    ->(*more) { __curry(count, given + more) }
  end
end
