# What `require "pp"` adds to the built-in `pp`.
#
# Loaded for: "pp"
module PP
  def self.pp(object, output = $stdout, width = 79) = output << Core.pretty(object, Core.int(width))
end

module Kernel
  def pretty_inspect = Core.pretty(self)
end
