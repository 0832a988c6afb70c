# Standard input and ARGF.
#
# Loaded for: STDIN $stdin ARGF $< gets readline readlines IO File Dir open
class IO
  include Core::Stream

  SEEK_SET = 0
  SEEK_CUR = 1
  SEEK_END = 2

  fields text: :any, position: :int, lineno: :int, mode: :any

  # Standard input is read whole, when it is first needed.
  def __text_to_read
    @mode ||= @descriptor == 0 ? "r" : "w"
    @mode.include?("r") ? @text ||= Core.given("") : __refuse("reading")
  end

  def close = Prim.exact?(self, IO) && @descriptor != 0 ? Core.outside_subset("closing standard output or error") : super
end

STDIN = Prim.new(IO, 0)

module Core
  # The files named in ARGV, one after another, or standard input if there are none.
  class Argf
    include Enumerable

    fields file: :any, lineno: :int

    unsupported %i[binmode close closed? fileno pos read_nonblock readpartial rewind seek set_encoding skip tell to_io]

    def file = @file || __next_file || $stdin
    def __next_file = (@file = File.new(ARGV.shift) unless ARGV.empty?)

    # What the block reads from the first file that has anything left.
    def __first
      result = yield file
      result = yield @file while result.nil? && __next_file
      result
    end

    def gets(separator = "\n", limit = nil, chomp: false)
      # A stand-in for `$stdin` may have a `gets` with no parameters.
      line = __first { |from| separator == "\n" && !limit && !chomp ? from.gets : from.gets(separator, limit, chomp: chomp) }
      @lineno += 1 if line
      line
    end

    def read(count = nil)
      Core.outside_subset("reading part of ARGF, when it has several files,") if count && file && !ARGV.empty?
      text = count ? file.read(count) : file.read
      text << @file.read while __next_file
      text
    end

    def each_line(separator = "\n", chomp: false)
      return __enumerator(:each_line) { |block| each_line(separator, chomp: chomp, &block) } unless block_given?

      while (line = gets(separator, chomp: chomp))
        yield line
      end
      self
    end
    alias each each_line

    def each_char(&block) = block ? read.each_char(&block) && self : __enumerator(:each_char) { |given| each_char(&given) }
    def each_byte(&block) = block ? read.each_byte(&block) && self : __enumerator(:each_byte) { |given| each_byte(&given) }
    def getc = __first(&:getc)
    def getbyte = __first(&:getbyte)
    def readline(...) = gets(...) || raise(EOFError, "end of file reached")
    def readchar = getc || raise(EOFError, "end of file reached")
    def readlines(...) = each_line(...).to_a
    def eof? = file.eof?
    def lineno = @lineno
    def argv = ARGV
    def filename = file && @file ? @file.path : "-".dup
    def to_s = "ARGF".dup
    alias to_a readlines
    alias eof eof?
    alias path filename
    alias inspect to_s
  end
end

ARGF = Prim.new(Core::Argf)

module Kernel
  module_function

  def gets(...) = ARGF.gets(...)
  def readline(...) = ARGF.readline(...)
  def readlines(...) = ARGF.readlines(...)
end
