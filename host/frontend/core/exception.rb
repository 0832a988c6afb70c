# Exception and the errors that the library and the runtime raise.
class Exception
  fields message: :any, cause: :any, is_cause: :any

  def self.exception(...) = self.new(...)

  def initialize(message = nil)
    @message = message
  end

  def exception(message = Prim.undefined)
    return self if Prim.undefined?(message)

    copy = dup
    Prim.set(copy, Exception, :message, message)
    copy
  end

  def to_s = Prim.nil?(@message) ? self.class.to_s : Core.text(@message)
  def message = to_s
  def cause = @cause
  def full_message(highlight: false) = "#{message} (#{self.class})"
  def ==(other) = equal?(other) || (other.instance_of?(self.class) && message == other.message)

  def inspect
    text = to_s
    return self.class.to_s if text.empty?

    text.include?("\n") ? "#<#{self.class}:#{text.inspect}>" : "#<#{self.class}: #{text}>"
  end

  # The first cause stays. An exception that is a cause itself gets none, which rules out cycles.
  def __caused_by(cause)
    return if @cause || @is_cause || equal?(cause)
    raise TypeError, "exception object expected", cause: nil unless Prim.is_a?(cause, Exception)

    Prim.set(cause, Exception, :is_cause, true)
    @cause = cause
  end
end

module Core
  class << self
    def fail(error, message) = throw(error.new(message.__literal), $!)

    intrinsic def throw(exception, cause)
      exception.__caused_by(cause) if cause
      Prim.raise(exception)
    end
  end
end

class SystemExit < Exception
  fields status: :int

  def initialize(status = true, message = "exit")
    super(message)
    @status = true.equal?(status) ? 0 : false.equal?(status) ? 1 : Core.int(status)
  end

  def status = @status
  def success? = @status == 0
end

class NoMemoryError < Exception; end
class Interrupt < Exception; end
class SystemStackError < Exception; end
class ScriptError < Exception; end
class NotImplementedError < ScriptError; end

class StandardError < Exception; end
class ArgumentError < StandardError; end
class IOError < StandardError; end
class IndexError < StandardError; end
class StopIteration < IndexError; end
class LocalJumpError < StandardError; end
class NameError < StandardError; end
class NoMethodError < NameError; end
class RangeError < StandardError; end
class FloatDomainError < RangeError; end
class RuntimeError < StandardError; end
class FrozenError < RuntimeError; end
class TypeError < StandardError; end
class ZeroDivisionError < StandardError; end

class KeyError < IndexError
  fields receiver: :any, key: :any
  attr_reader :receiver, :key

  def initialize(message = nil, receiver: nil, key: nil)
    super(message)
    @receiver = receiver
    @key = key
  end
end
