# Calls by name, and calls of methods that do not exist.
class BasicObject
  intrinsic def __send__(name = Prim.undefined, ...) = Prim.undefined?(name) ? Core.need_name : __send__(name, ...)

  private

  def method_missing(name = nil, *arguments)
    Prim.exact?(name, Symbol) ? Core.no_method(self, name, arguments) : Core.need_name
  end
end

module Kernel
  alias send __send__
  intrinsic def public_send(name = Prim.undefined, ...) = Prim.undefined?(name) ? Core.need_name : public_send(name, ...)

  def __sender = Core.symbol(self).__sender
  def __public_sender = Core.symbol(self).__public_sender

  def respond_to?(name, include_private = false)
    name = Core.symbol(name)
    Host.responds(__representative, name, include_private) || __claims?(name, !!include_private)
  end

  # The library's question where CRuby converts nothing, and so does not try `method_missing`.
  def __responds?(name)
    Prim.overrides?(self, :respond_to?) ? respond_to?(name) : Host.responds(__representative, name, false) || __claims?(name)
  end

  # What the library's `respond_to?` means in a program that defines its own.
  def __offers?(name)
    if Prim.overrides?(self, :respond_to?)
      return false unless Host.takes_one(__representative, :respond_to?) ? respond_to?(name) : respond_to?(name, true)
    end

    Host.responds(__representative, name, true) || __claims_to_convert?(name)
  end

  def __claims?(name, include_private = false)
    Prim.overrides?(self, :respond_to_missing?) && !!__send__(:respond_to_missing?, name, include_private)
  end

  # CRuby converts an object by trying `method_missing`. The answer is kept for the call that follows.
  def __claims_to_convert?(name)
    return false if Prim.overrides?(self, :respond_to_missing?) && !__claims?(name, true)
    return false unless Prim.overrides?(self, :method_missing)
    return __claims?(name, true) unless name.start_with?("to_")

    $__why_missing = :method
    $__conversion = [self, name, __send__(:method_missing, name)]
  rescue NoMethodError => error
    Prim.same?(error.name, name) && !__claims?(name, true) ? false : Prim.raise(error)
  end

  # What a call runs if it finds no method that it may use.
  intrinsic def __missing(reason, name, ...)
    return Core.take_conversion if Prim.same?(reason, :library) && Core.has_conversion?(self, name)

    $__why_missing = reason
    __send__(:method_missing, name, ...)
  end

  private def respond_to_missing?(_name, _include_private) = false
end

class Symbol
  fields sender: :any, public_sender: :any

  intrinsic def __sender = @sender ||= Host.dispatcher(:send, self)
  intrinsic def __public_sender = @public_sender ||= Host.dispatcher(:public_send, self)
end

module Core
  class << self
    def need_name = fail(ArgumentError, "no method name given")

    def has_conversion?(object, name)
      $__conversion && Prim.same?($__conversion[0], object) && Prim.same?($__conversion[1], name)
    end

    def take_conversion = $__conversion.last.tap { $__conversion = nil }

    def no_method(object, name, arguments)
      reason = $__why_missing
      $__why_missing = nil
      problem = case reason
                when :variable then "undefined local variable or method '#{name}'"
                when :super then "super: no superclass method '#{name}'"
                when :private, :protected then "#{reason} method '#{name}' called"
                else "undefined method '#{name}'"
                end
      message = "#{problem} for #{Host.describe(object.__representative)}"
      name_error(message, name, object) if Prim.same?(reason, :variable)
      throw(NoMethodError.new(message, name, arguments, receiver: object), Prim.undefined)
    end

    def name_error(message, name, receiver) = throw(NameError.new(message, name, receiver:), Prim.undefined)
  end
end
