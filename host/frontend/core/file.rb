# File and Dir, on the files that the run gives. What a program writes stays in memory.
#
# Loaded for: input.rb
class File
  fields path: :any

  class << self
    def exist?(path) = file?(path) || directory?(path)
    def file?(path) = !Core.path(path).empty? && Core.files.fetch(full = absolute_path(path)) { Core.given_file?(full) } ? true : false
    def directory?(path) = !Core.path(path).empty? && Core.given?(absolute_path(path))
    def size(path) = Core.contents(path, "rb_file_s_size").bytesize
    def size?(path) = (size(path).nonzero? if file?(path))
    def zero?(path) = file?(path) && size(path) == 0
    alias empty? zero?
    alias readable? exist?
    alias writable? exist?

    def delete(*paths)
      paths.each { |path| Core.contents(path, "apply2files") && Core.files[absolute_path(path)] = nil }.size
    end
    alias unlink delete

    def rename(from, to)
      text = Core.contents(from, "rb_file_s_rename")
      delete(from)
      Core.files[absolute_path(to)] = text
      0
    end

    def open(path, ...)
      file = self.new(path, ...)
      return file unless block_given?

      begin
        yield file
      ensure
        file.close
      end
    end
  end

  def initialize(path, given = nil, _permissions = nil, mode: given, encoding: nil)
    Core.stream_encoding(encoding)
    @mode = Core.stream_mode(mode || "r")
    @path = Core.path(path).__share
    @descriptor = 5
    Core.create_file(@path) unless (mode || "r").start_with?("r") || File.file?(@path)
    @text = Core.contents(@path, "rb_sysopen")
    @text.clear if mode&.start_with?("w")
    @position = @text.bytesize if @mode.include?("a") && !@mode.include?("r")
  end

  def __open(path, text)
    @path = path
    @text = text
    @mode = "r"
    self
  end

  def write(*objects) = objects.sum { |object| __write(object) }
  def puts(*objects) = __write_lines(objects)
  def path = @path.__share
  def size = @text.bytesize
  def truncate(size) = __resize(Core.int(size))
  def inspect = "#<File:#{@path}#{" (closed)" if closed?}>"
  alias to_path path
end

class IO
  class << self
    def read(path, count = nil, offset = 0, mode: "r", encoding: nil)
      File.new(path, mode, encoding: encoding).tap { |file| file.seek(offset || 0) }.read(count)
    end

    def binread(path, count = nil, offset = 0) = read(path, count, offset, mode: "rb")
    def readlines(path, separator = "\n", **options) = foreach(path, separator, **options).to_a

    def foreach(path, separator = "\n", chomp: false, encoding: nil, &block)
      return __enumerator(:foreach, path) { |given| foreach(path, separator, chomp: chomp, encoding: encoding, &given) } unless block

      File.new(path, encoding: encoding).each_line(separator, chomp: chomp, &block)
      nil
    end

    def write(path, text, offset = nil, mode: "w", encoding: nil)
      Core.outside_subset("IO.write with an offset") if offset
      File.new(path, mode, encoding: encoding).write(text)
    end
    alias binwrite write
  end
end

class Dir
  class << self
    unsupported %i[new]

    def pwd = "/".dup
    def exist?(path) = File.directory?(path)
    def entries(path) = [".".dup, "..".dup] + children(path)
    def each_child(path, &block) = block ? children(path).each(&block) && nil : children(path).each
    alias getwd pwd

    def [](*patterns) = glob(patterns)

    def glob(patterns, &block)
      paths = Array(patterns).flat_map do |pattern|
        text = Core.path(pattern)
        Core.outside_subset("the pattern #{text} for files") if text.count("[{\\\\") > 0 || text.end_with?("/")
        __matching(text.start_with?("/") ? "/" : "", text.split("/") - [""])
      end
      block ? paths.each(&block) && nil : paths
    end

    # The paths that start with `folder` and go on with these names, which may have wildcards.
    def __matching(folder, parts)
      name, *rest = parts
      names = exist?("#{folder}.") ? children("#{folder}.") : []
      if name == "**" && !rest.empty?
        within = names.reject { |child| child.start_with?(".") }.flat_map { |child| __matching("#{folder}#{child}/", parts) }
        return (__matching(folder, rest) + within).sort_by { |path| path.split("/") }
      end
      found = name.count("*?") == 0 ? [name] : names.select { |child| (name[0] == "." || child[0] != ".") && __fits?(child, name) }
      found.flat_map { |child| rest.empty? ? [folder + child] : __matching("#{folder}#{child}/", rest) }.select { File.exist?(it) }
    end

    def __fits?(name, pattern)
      return name.empty? if pattern.empty?
      return (0..name.size).any? { |count| __fits?(name[count..], pattern[1..]) } if pattern[0] == "*"

      !name.empty? && [name[0], "?"].include?(pattern[0]) && __fits?(name[1..], pattern[1..])
    end

    def children(path)
      raise Errno::ENOENT.new(Core.path(path), "dir_initialize") unless exist?(path)

      folder = File.absolute_path(path)
      made = Core.files.keys.select { |file| File.dirname(file) == folder }.map { |file| File.basename(file) }
      names = (Core.given("#{folder}/").split("\0") - [".."]) | made
      names.select { |name| File.exist?("#{folder}/#{name}") }.sort
    end
  end
end

module Kernel
  module_function

  def open(...) = File.open(...)
end

module Core
  class << self
    # The contents of each file that has been opened, by its absolute path, or nil if it has been deleted.
    def files = @files ||= {}

    def given?(folder) = Host.read("#{folder}/", "".__bytes, -1) >= 0
    def given_file?(path) = path != "/" && Host.read(path, "".__bytes, -1) >= 0

    # What the host has under a path, which must be there.
    def given(path)
      size = length(Host.read(path, "".__bytes, -1))
      text = Prim.new(String, size, Prim.new_bytes(size))
      Host.read(path, text.__bytes, size)
      outside_subset("input that is not UTF-8, unless the program uses binary Strings,") unless Prim.raw_bytes? || text.__valid?
      text.tap { text.__ascii? }
    end

    def contents(path, call)
      raise Errno::EISDIR.new(path(path), "io_fread") if File.directory?(path)
      raise Errno::ENOENT.new(path(path), call) unless File.file?(path)

      files[full = File.absolute_path(path)] ||= given(full)
    end

    def create_file(path)
      files[File.absolute_path(path)] = buffer(0) if !File.directory?(path) && File.directory?(File.dirname(path)) && path != ""
    end

    # The program's file, open after the line `__END__`.
    def data(source, lines)
      file = Prim.new(File, 4).__open($0, source)
      lines.times { file.gets }
      file.lineno = 0
      file
    end
  end
end
