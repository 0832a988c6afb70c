# What pattern matching calls.
# Loaded for: deconstruct deconstruct_keys NoMatchingPatternError NoMatchingPatternKeyError data.rb
module Kernel
  # These give false for an object that has no such method.
  intrinsic def __deconstruct
    return false unless Prim.defines?(:respond_to?) ? __responds?(:deconstruct) : Prim.has_method?(:deconstruct, self)

    elements = __send__(:deconstruct)
    Prim.is_a?(elements, Array) ? elements : Core.fail(TypeError, "deconstruct must return Array")
  end

  intrinsic def __deconstruct_keys(keys)
    return false unless Prim.defines?(:respond_to?) ? __responds?(:deconstruct_keys) : Prim.has_method?(:deconstruct_keys, self)

    pairs = __send__(:deconstruct_keys, keys)
    Prim.is_a?(pairs, Hash) ? pairs : Core.fail(TypeError, "deconstruct_keys must return Hash")
  end
end

class Array
  intrinsic def deconstruct = self
end

class Hash
  intrinsic def deconstruct_keys(_keys) = self
end

class Struct
  def deconstruct_keys(keys) = Core.chosen_members(self, keys)
end

class NoMatchingPatternError < StandardError; end

class NoMatchingPatternKeyError < NoMatchingPatternError
  # Each is an Array of the value, if that was given.
  fields key: :any, matchee: :any

  def initialize(message = nil, key: Prim.undefined, matchee: Prim.undefined)
    super(message)
    @key = [key] unless Prim.undefined?(key)
    @matchee = [matchee] unless Prim.undefined?(matchee)
  end

  def key = (@key || raise(ArgumentError, "no key is available"))[0]
  def matchee = (@matchee || raise(ArgumentError, "no matchee is available"))[0]
end

module Core
  class << self
    # Notes why a part of a pattern has failed. The reason is a format for the other two.
    def mismatch(reason, part, detail)
      @mismatch = [reason, part, detail]
      false
    end

    def no_match(subject, has_reason)
      raise NoMatchingPatternError, inspected(subject) unless has_reason

      reason, part, detail = @mismatch
      message = "#{inspected(subject)}: #{format(reason, part, detail)}"
      raise NoMatchingPatternError, message unless reason.start_with?("key")

      raise NoMatchingPatternKeyError.new(message, key: detail, matchee: part)
    end

    # The members of a Struct or a Data that `keys` names, up to the first that it lacks.
    def chosen_members(record, keys)
      members = record.__members
      return members.zip(record.__values).to_h if keys.nil?
      raise TypeError, "wrong argument type #{keys.class} (expected Array or nil)" unless Prim.is_a?(keys, Array)
      return {} if keys.size > members.size

      keys.each_with_object({}) do |key, chosen|
        index = Prim.is_a?(key, Symbol) || Prim.is_a?(key, String) ? members.index(key.to_sym) : int(key)
        return chosen unless index && index < members.size && index >= -members.size

        chosen[key] = record.__member(index % members.size)
      end
    end
  end
end
