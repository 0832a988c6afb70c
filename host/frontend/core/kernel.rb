# The functions that a program calls with no receiver. Those that print are in io.rb.
module Kernel
  module_function

  def raise(error = $! || "".__literal, message = Prim.undefined, _backtrace = nil, cause: $!, **options)
    message = options if Prim.undefined?(message) && !options.empty?
    if Prim.is_a?(error, String) && Prim.undefined?(message)
      Core.throw(RuntimeError.new(error), cause)
    elsif error.respond_to?(:exception)
      Core.throw(Prim.undefined?(message) ? error.exception : error.exception(message), cause)
    else
      Core.fail(TypeError, "exception class/object expected")
    end
  end

  def fail(...) = raise(...)

  def loop
    return __enumerator { |block| loop(&block) } unless block_given?

    begin
      yield while true
    rescue StopIteration
      nil
    end
  end

  def exit(status = true) = Prim.raise(SystemExit.new(status))

  def abort(message = Prim.undefined)
    exit(false) if Prim.undefined?(message)
    $stderr.puts(Core.string(message))
    Prim.raise(SystemExit.new(false, message))
  end

  def format(template, *arguments) = Core::Formatter.new(Core.string(template), arguments).result
  def sprintf(...) = format(...)

  def Integer(value, base = 0, exception: true)
    number = Prim.is_a?(value, String) ? value.__parse_integer(Core.int(base), true) : value
    return number.to_i if number.is_a?(Numeric)
    return nil unless exception
    raise ArgumentError, "invalid value for Integer(): #{value.inspect}" if Prim.is_a?(value, String)
    return value.to_i if value && value.respond_to?(:to_i)

    raise TypeError, "can't convert #{Core.describe(value)} into Integer"
  end

  def Float(value, exception: true)
    number = Prim.is_a?(value, String) && value.__float? ? value.to_f : value
    return number.to_f if number.is_a?(Numeric)
    return nil unless exception
    raise ArgumentError, "invalid value for Float(): #{value.inspect}" if Prim.is_a?(value, String)
    return value.to_f if value && value.respond_to?(:to_f)

    raise TypeError, "can't convert #{Core.describe(value)} into Float"
  end

  def String(value) = Core.text(value)
  def Array(value) = value.respond_to?(:to_a) ? value.to_a : [value]
end

# When to collect is not the program's choice, so asking for a collection does nothing.
module GC
  def self.start = nil
end
