# The functions that a program calls with no receiver. Those that print are in io.rb.
module Kernel
  module_function

  def raise(error = Prim.undefined, message = Prim.undefined, backtrace = nil, cause: Prim.undefined, **options)
    if Prim.undefined?(error) && !Prim.undefined?(cause)
      Core.fail(ArgumentError, "only cause is given with no arguments")
    end
    Core.check_backtrace(backtrace) unless Prim.nil?(backtrace)
    error = options.empty? ? $! || "".__literal : options if Prim.undefined?(error)
    message = options if Prim.undefined?(message) && !options.empty?
    error = Prim.try(error, :to_str) if Prim.undefined?(message)
    if Prim.is_a?(error, String) && Prim.undefined?(message)
      Core.throw(RuntimeError.new(error), cause)
    elsif error.respond_to?(:exception)
      exception = Prim.undefined?(message) ? error.exception : error.exception(message)
      Core.insist(exception, Exception) if Prim.defines?(:exception) || Prim.defines?(:new)
      Core.throw(exception, cause)
    else
      Core.fail(TypeError, "exception class/object expected")
    end
  end

  alias fail raise
  module_function :fail

  def loop
    return __enumerator(:loop) { |block| loop(&block) } unless block_given?

    begin
      yield while true
    rescue StopIteration => stop
      stop.result
    end
  end

  def exit(status = true)
    code = true.equal?(status) || false.equal?(status) ? status : Core.int(status)
    Prim.raise(SystemExit.new(code, "exit".__literal))
  end

  def abort(message = Prim.undefined)
    exit(false) if Prim.undefined?(message)
    message = Core.string(message)
    $stderr.puts(message)
    Prim.raise(SystemExit.new(false, message))
  end

  # It only moves the program's clock on.
  def sleep(seconds = nil)
    Core.outside_subset("`sleep` without an end") if seconds.nil?
    raise TypeError, "can't convert #{seconds.class} into time interval" unless Core.real?(seconds)
    raise ArgumentError, "time interval must not be negative" if seconds < 0

    Core.pass_time(seconds)
    seconds.round
  end

  def format(template, *arguments) = Core::Formatter.new(Core.string(template), arguments).result
  alias sprintf format
  module_function :sprintf

  def Integer(value, base = nil, exception: true)
    return Core.parse_integer(value, base) if Prim.same?(exception, true)

    Core.radix(base) if Prim.int?(base) && base > 0
    Core.nil_on_error(exception) { Core.parse_integer(value, base) }
  end

  def Float(value, exception: true)
    Prim.same?(exception, true) ? Core.parse_float(value) : Core.nil_on_error(exception) { Core.parse_float(value) }
  end

  def String(value)
    text = Prim.try(value, :to_str)
    return text if Prim.is_a?(text, String)

    value.respond_to?(:to_s) ? Core.checked(value, :to_s, value.to_s, String) : Core.cannot_convert(value, String)
  end

  def Hash(value)
    table = value.nil? || (Prim.is_a?(value, Array) && value.empty?) ? {} : Core.try_to_hash(value)
    Prim.is_a?(table, Hash) ? table : raise(TypeError, "can't convert #{value.class} into Hash")
  end

  def Array(value) = Prim.try(value, :to_ary).__splat
end

# When to collect is not the program's choice, so asking for a collection does nothing.
module GC
  def self.start(full_mark: true, immediate_mark: true, immediate_sweep: true) = nil
end
