# The errors of the system that a program's files can give, and those that programs often rescue.
#
# Loaded for: Errno SystemCallError stream.rb
class SystemCallError < StandardError
  def initialize(detail = nil, call = nil)
    Core.outside_subset("SystemCallError.new") unless __text_of_errno
    super("#{__text_of_errno}#{" @ #{call}" if detail && call}#{" - #{Core.string(detail)}" if detail}")
  end

  def self.===(object) = Prim.is_a?(object, self)
  def errno = self.class::Errno
  def __text_of_errno = nil
end

module Errno
  class ENOENT < SystemCallError
    Errno = 2
    def __text_of_errno = "No such file or directory"
  end

  class EACCES < SystemCallError
    Errno = 13
    def __text_of_errno = "Permission denied"
  end

  class EEXIST < SystemCallError
    Errno = 17
    def __text_of_errno = "File exists"
  end

  class EISDIR < SystemCallError
    Errno = 21
    def __text_of_errno = "Is a directory"
  end

  class EINVAL < SystemCallError
    Errno = 22
    def __text_of_errno = "Invalid argument"
  end

  class EPIPE < SystemCallError
    Errno = 32
    def __text_of_errno = "Broken pipe"
  end
end
