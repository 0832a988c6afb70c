# StringIO: a stream whose contents are a String of the program's.
#
# Loaded for: "stringio"
class StringIO
  include Enumerable
  include Core::Stream
  include Core::Printing

  fields text: :any, position: :int, lineno: :int, mode: :any

  unsupported %i[close_read close_write closed_read? closed_write? each_codepoint external_encoding fcntl fsync getch
                 initialize_copy internal_encoding pread read_nonblock readpartial reopen set_encoding sysread syswrite
                 ungetbyte ungetc write_nonblock]

  def self.open(*arguments)
    stream = self.new(*arguments)
    block_given? ? yield(stream).tap { stream.close } : stream
  end

  def initialize(text = Core.buffer(0), mode = nil)
    @text = Core.string(text)
    @mode = Core.stream_mode(mode || (@text.frozen? ? "r" : "r+"))
    raise Errno::EACCES if @text.frozen? && @mode.include?("w")

    @text.clear if mode&.start_with?("w")
    @position = @lineno = 0
  end

  def string=(text)
    initialize(text)
  end

  def truncate(size) = __resize(Core.int(size))
  def write(*objects) = objects.sum { |object| __write(object) }
  def puts(*objects) = __write_lines(objects)
  def string = @text
  def size = @text.bytesize
  def flush = self
  def sync = true
  def sync=(_enabled); end
  def tty? = false
  def fileno = nil
  alias length size
  alias isatty tty?
  alias inspect to_s
end
