# Reading and writing a String from a position on. Standard input, a File and a StringIO are all such streams.
#
# Loaded for: EOFError input.rb string_io.rb
class EOFError < IOError; end

module Core
  # A class that includes this has the fields `text`, `position`, `lineno` and `mode`. The mode holds "r" if it can be
  # read, "w" if it can be written, "a" if it is always written at its end, and "b" if it is binary.
  module Stream
    def __text_to_read = @mode.include?("r") ? @text : __refuse("reading")
    def __refuse(use) = raise(IOError, @mode.empty? && Prim.is_a?(self, IO) ? "closed stream" : "not opened for #{use}")
    def __ended = raise(EOFError, "end of file reached")

    # What it holds from the position up to `stop`, which becomes the position.
    def __take(stop)
      part = stop > @position ? @text.__part(@position, stop) : Core.buffer(0)
      @position = Core.most(@position, stop)
      @mode.include?("b") ? part.__binary_copy : part
    end

    def eof? = __text_to_read.bytesize <= @position
    def lineno = @lineno
    def pos = @position
    def closed? = @mode == ""
    def getc = (__take(@position + @text.__width(@position)) unless eof?)
    def getbyte = (@text.getbyte((@position += 1) - 1) unless eof?)
    def readline(...) = gets(...) || __ended
    def readchar = getc || __ended
    def readbyte = getbyte || __ended
    def readlines(...) = each_line(...).to_a
    def rewind = @lineno = seek(0)
    alias eof eof?
    alias tell pos

    def lineno=(number)
      @lineno = Core.int(number)
    end

    def pos=(position)
      seek(position)
    end

    def seek(offset, from = 0)
      Core.outside_subset("moving within a standard stream") if Prim.exact?(self, IO)
      __refuse("moving") if closed?
      base = { 0 => 0, SET: 0, 1 => @position, CUR: @position, 2 => @text.bytesize, END: @text.bytesize }[from]
      position = base && base + Core.int(offset)
      @position = position && position >= 0 ? position : raise(Errno::EINVAL)
      0
    end

    def close
      @mode = ""
      nil
    end

    def binmode
      @mode = "#{@mode || "r"}b"
      self
    end

    def read(count = nil, buffer = nil)
      Core.outside_subset("reading into a buffer") if buffer
      size = __text_to_read.bytesize
      return __take(size) if count.nil?

      wanted = Core.amount(count, "negative length #{count} given")
      __take(Core.least(@position + wanted, size)).__binary_copy unless wanted > 0 && eof?
    end

    def gets(separator = "\n", limit = nil, chomp: false)
      Core.outside_subset("reading a line with a limit") if limit || Prim.int?(separator)
      by_paragraph = separator && (separator = Core.string(separator)).empty?
      __skip_empty_lines if by_paragraph
      return nil if eof?

      separator = "\n\n" if by_paragraph
      found = separator && @text.__search(separator, @position)
      line = __take(found ? found + separator.bytesize : @text.bytesize)
      __skip_empty_lines if by_paragraph
      @lineno += 1
      line.chomp!(separator) if chomp && found
      line
    end

    def __skip_empty_lines
      @position += 1 while __text_to_read.getbyte(@position) == Core::NEWLINE
    end

    def each_line(separator = "\n", limit = nil, chomp: false)
      return __enumerator(:each_line) { |block| each_line(separator, limit, chomp: chomp, &block) } unless block_given?

      while (line = gets(separator, limit, chomp: chomp))
        yield line
      end
      self
    end
    alias each each_line

    def each_char
      return __enumerator(:each_char) { |block| each_char(&block) } unless block_given?

      yield getc until eof?
      self
    end

    def each_byte
      return __enumerator(:each_byte) { |block| each_byte(&block) } unless block_given?

      yield getbyte until eof?
      self
    end

    def __write(object)
      piece = Core.text(object)
      __refuse("writing") unless @mode.include?("w")
      @position = @text.bytesize if @mode.include?("a")
      @text << "\0" * (@position - @text.bytesize) if @position > @text.bytesize && !piece.empty?
      stop = @position + piece.bytesize
      same_bytes = Prim.new(String, piece.bytesize, piece.__share.__bytes, false, @text.__binary? ? BINARY : nil)
      @text.__splice(@position, Core.least(stop, @text.bytesize), same_bytes) unless piece.empty?
      @position = stop
      piece.bytesize
    end

    def __resize(size)
      __refuse("writing") unless @mode.include?("w")
      raise Errno::EINVAL, "negative length" if size < 0

      size < @text.bytesize ? @text.__keep(0, size) : @text << "\0" * (size - @text.bytesize)
      0
    end

    def __write_lines(objects)
      __write("\n") if objects.empty?
      objects.flatten.each do |object|
        text = Core.text(object)
        __write(text)
        __write("\n") unless text.end_with?("\n")
      end
      nil
    end
  end

  # A stream's `mode`, from one such as "r+b:utf-8".
  def self.stream_mode(given)
    outside_subset("a mode that is a number") if Prim.int?(given)
    letters, encoding = string(given).split(":", 2)
    stream_encoding(encoding)
    outside_subset("the mode #{given}") if letters&.include?("x")
    raise ArgumentError, "invalid access mode #{given}" unless letters&.start_with?("r", "w", "a") && letters[1..].delete("+bt").empty?

    "#{"r" if letters[0] == "r" || letters.include?("+")}#{"w" if letters[0] != "r" || letters.include?("+")}#{letters.delete("^ab")}"
  end

  def self.stream_encoding(given)
    outside_subset("the encoding #{given} for a file") unless given.nil? || given.to_s.casecmp?("utf-8")
  end
end
