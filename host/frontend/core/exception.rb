# Exception and the errors that the library and the runtime raise.
class Exception
  fields message: :any, cause: :any, is_cause: :any

  def self.exception(...) = self.new(...)

  def initialize(message = nil, *)
    @message = message
  end

  def exception(message = Prim.undefined)
    return self if Prim.undefined?(message) || equal?(message)

    copy = dup
    Prim.set(copy, Exception, :message, message)
    copy
  end

  def to_s = Prim.nil?(@message) ? self.class.to_s : Kernel.String(@message)
  def message = Core.text(to_s)
  def cause = @cause

  def detailed_message(highlight: false, **)
    Core.outside_subset("`highlight:` in a message") if highlight
    first, newline, rest = message.partition("\n")
    return instance_of?(RuntimeError) ? "unhandled exception".__literal : self.class.to_s if message.empty?

    self.class.name ? "#{first} (#{self.class})#{newline}#{rest}" : message
  end

  def ==(other) = equal?(other) || (other.instance_of?(self.class) && message == other.message)

  def inspect
    text = to_s
    return self.class.to_s if text.empty?

    text.include?("\n") ? "#<#{self.class}:#{text.inspect}>" : "#<#{self.class}: #{text}>"
  end

  # The first cause stays. An exception that is a cause itself gets none, which rules out cycles.
  def __caused_by(cause)
    return if @cause || @is_cause || equal?(cause)

    Prim.set(cause, Exception, :is_cause, true)
    @cause = cause
  end
end

module Core
  class << self
    def fail(error, message) = throw(error.new(message.__literal), Prim.undefined)

    # A cause that the program names replaces any other.
    def set_cause(exception, cause)
      fail(TypeError, "exception object expected") unless Prim.nil?(cause) || Prim.is_a?(cause, Exception)
      return if Prim.nil?(cause) || Prim.same?(exception, cause)

      link = cause
      link = link.cause until Prim.nil?(link) || Prim.same?(link, exception)
      fail(ArgumentError, "circular causes") if link
      Prim.set(cause, Exception, :is_cause, true)
      Prim.set(exception, Exception, :cause, cause)
    end

    # No backtrace is kept, but a wrong one is still an error.
    def check_backtrace(lines)
      return if Prim.is_a?(lines, String) || (Prim.is_a?(lines, Array) && lines.all?(String))

      fail(TypeError, "backtrace must be an Array of String")
    end

    intrinsic def throw(exception, cause)
      Prim.undefined?(cause) ? (exception.__caused_by($!) if $!) : set_cause(exception, cause)
      Prim.raise(exception)
    end
  end
end

class SystemExit < Exception
  fields status: :int

  def initialize(*arguments)
    status = arguments.first
    has_status = Prim.int?(status) || true.equal?(status) || false.equal?(status)
    @status = Prim.int?(status) ? status : false.equal?(status) ? 1 : 0
    super(arguments[has_status ? 1 : 0])
  end

  def status = @status
  def success? = @status == 0
end

class NoMemoryError < Exception; end
class SignalException < Exception
  unsupported %i[initialize]
end

class Interrupt < SignalException
  def initialize(message = "Interrupt".__literal)
    @message = message
  end
end

class SystemStackError < Exception; end
class ScriptError < Exception; end
class NotImplementedError < ScriptError; end

class StandardError < Exception; end
class ArgumentError < StandardError; end
class IOError < StandardError; end
class IndexError < StandardError; end
class LocalJumpError < StandardError; end
class RangeError < StandardError; end
class FloatDomainError < RangeError; end
class RuntimeError < StandardError; end
class TypeError < StandardError; end
class ZeroDivisionError < StandardError; end

class StopIteration < IndexError
  fields result: :any

  def result = @result
end

class NameError < StandardError
  # The receiver is in an Array, if it was given.
  fields name: :any, receiver: :any

  def initialize(message = nil, name = nil, *, receiver: Prim.undefined)
    super(message)
    @name = name
    @receiver = [receiver] unless Prim.undefined?(receiver)
  end

  def name = @name
  def receiver = (@receiver || raise(ArgumentError, "no receiver is available"))[0]
end

class NoMethodError < NameError
  fields arguments: :any

  def initialize(message = nil, name = nil, arguments = nil, *, receiver: Prim.undefined)
    super(message, name, receiver:)
    @arguments = arguments
  end

  def args = @arguments
end

class FrozenError < RuntimeError
  def initialize(message = nil, receiver: nil) = super(message)
end

class KeyError < IndexError
  # Each is an Array of the value, if that was given.
  fields receiver: :any, key: :any

  def receiver = (@receiver || raise(ArgumentError, "no receiver is available"))[0]
  def key = (@key || raise(ArgumentError, "no key is available"))[0]

  def initialize(message = nil, receiver: Prim.undefined, key: Prim.undefined)
    super(message)
    @receiver = [receiver] unless Prim.undefined?(receiver)
    @key = [key] unless Prim.undefined?(key)
  end
end
