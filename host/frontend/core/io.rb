# Standard output and standard error. Nothing is buffered here.
class IO
  fields descriptor: :int

  def puts(line = "", *more)
    line.__put_lines(@descriptor)
    more.__put_lines(@descriptor) if Prim.gt(Prim.get(more, Array, :size), 0)
    nil
  end

  def write(first = "", *more)
    text = Core.text(first)
    size = Prim.get(text, String, :size)
    Host.write(@descriptor, Prim.get(text, String, :bytes), size, false)
    Prim.gt(Prim.get(more, Array, :size), 0) ? more.sum(size) { |part| write(part) } : size
  end

  def print(...)
    write(...)
    nil
  end

  def <<(object)
    write(object)
    self
  end

  def printf(...) = print(format(...))

  def putc(character)
    write(Prim.is_a?(character, String) ? character.chr : (Core.int(character) & 255).chr)
    character
  end

  def flush = self
  def fileno = @descriptor
  def sync = true
  def tty? = false
  alias isatty tty?

  def sync=(_enabled)
  end
end

STDOUT = Prim.new(IO, 1)
STDERR = Prim.new(IO, 2)

module Kernel
  def __put_lines(descriptor)
    text = Core.text(self)
    Host.write(descriptor, Prim.get(text, String, :bytes), Prim.get(text, String, :size), true)
  end

  module_function

  def puts(...) = $stdout.puts(...)
  def print(...) = $stdout.print(...)
  def printf(...) = $stdout.printf(...)
  def putc(character) = $stdout.putc(character)

  def warn(*lines)
    $stderr.puts(lines) unless lines.empty?
  end

  def p(first = Prim.undefined, *more)
    return nil if Prim.undefined?(first)

    $stdout.puts(first.inspect)
    return first if Prim.eq(Prim.get(more, Array, :size), 0)

    more.each { |object| $stdout.puts(object.inspect) }
    [first, *more]
  end

  def pp(*objects)
    Core.outside_subset("pp of a value wider than one line") if objects.any? { |object| object.inspect.size > 79 }
    p(*objects)
  end
end
