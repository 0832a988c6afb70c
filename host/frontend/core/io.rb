# Standard output and standard error. Nothing is buffered here.
module Core
  # What is built on `write`.
  module Printing
    def print(first = Prim.undefined, ...)
      Core.outside_subset("`print` of `$_`") if Prim.undefined?(first) && Prim.mentions?(:gets)
      write(first, ...) unless Prim.undefined?(first)
      nil
    end

    def <<(object)
      write(object)
      self
    end

    def printf(template = Prim.undefined, ...) = Prim.undefined?(template) ? nil : print(format(template, ...))

    def putc(character)
      write(Prim.is_a?(character, String) ? character.chr : (Core.int(character) & 255).chr)
      character
    end
  end
end

class IO
  include Enumerable
  include Core::Printing

  fields descriptor: :int, sync: :any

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

  unsupported %i[initialize initialize_copy inspect]

  def flush = self
  def fileno = @descriptor
  def sync = @sync.nil? ? @descriptor == 2 : @sync
  def tty? = false
  alias isatty tty?

  def sync=(enabled)
    @sync = !!enabled
  end
end

STDOUT = Prim.new(IO, 1)
STDERR = Prim.new(IO, 2)

class String
  # Unlike `puts`, `p` ends the line whatever the text ends with.
  def __put_line
    Host.write(1, @bytes, @size, true)
    "".__put_line if Prim.defines?(:inspect) && end_with?("\n")
  end
end

module Kernel
  def __put_lines(descriptor)
    lines = Prim.try(self, :to_ary)
    return lines.__put_lines(descriptor) if Prim.is_a?(lines, Array)

    text = Core.text(self)
    Host.write(descriptor, Prim.get(text, String, :bytes), Prim.get(text, String, :size), true)
  end

  module_function

  def puts(...) = $stdout.puts(...)
  def print(...) = $stdout.print(...)

  def printf(first = Prim.undefined, ...)
    return nil if Prim.undefined?(first)

    Prim.is_a?(first, String) ? $stdout.printf(first, ...) : first.write(format(...))
    nil
  end

  def putc(character) = $stdout.putc(character)

  def warn(*lines, uplevel: nil, category: nil)
    Core.outside_subset("`warn` with uplevel: or category:") if uplevel || category
    $stderr.puts(lines) unless lines.empty?
  end

  def p(first = Prim.undefined, *more)
    return nil if Prim.undefined?(first)

    Core.inspected(first).__put_line
    return first if Prim.eq(Prim.get(more, Array, :size), 0)

    more.each { |object| Core.inspected(object).__put_line }
    [first, *more]
  end
end
