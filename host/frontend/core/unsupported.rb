# What CRuby 4.0 has and inlab lacks. Using one of these names is reported as unsupported, not as a mistake in the
# user's program.
unsupported_constants %i[
  ARGF Binding ClosedQueueError Complex ConditionVariable Data Dir ENV EOFError Encoding EncodingError Errno Fiber
  FiberError File FileTest LoadError Marshal MatchData Method Mutex NoMatchingPatternError NoMatchingPatternKeyError
  ObjectSpace Pathname Queue RUBY_COPYRIGHT RUBY_DESCRIPTION RUBY_ENGINE RUBY_ENGINE_VERSION RUBY_PATCHLEVEL
  RUBY_PLATFORM RUBY_RELEASE_DATE RUBY_REVISION RUBY_VERSION Ractor Random Rational Refinement Regexp RegexpError Ruby
  RubyVM STDIN SecurityError Set Signal SignalException SizedQueue SyntaxError SystemCallError TOPLEVEL_BINDING Thread
  ThreadError ThreadGroup TracePoint UnboundMethod UncaughtThrowError UnicodeNormalize Warning
]

class BasicObject
  unsupported %i[__id__ __send__ instance_eval instance_exec]
end

module Kernel
  unsupported %i[
    !~ define_singleton_method display instance_variable_defined? instance_variable_get
    instance_variable_set instance_variables method methods private_methods protected_methods public_method
    public_methods public_send remove_instance_variable send singleton_class singleton_method singleton_methods
  ]

  unsupported_functions %i[
    Complex Hash Pathname Rational __callee__ __dir__ ` at_exit autoload autoload? binding caller caller_locations
    catch eval exec exit! fork gets global_variables iterator? load local_variables open rand readline readlines
    require select set_trace_func sleep spawn srand syscall system test throw trace_var trap untrace_var
  ]
end

class Module
  unsupported %i[
    ancestors attr autoload autoload? class_eval class_exec class_variable_defined? class_variable_get
    class_variable_set class_variables const_defined? const_get const_missing const_set const_source_location
    constants define_method deprecate_constant included_modules instance_method instance_methods
    method_defined? module_eval module_exec prepend private_class_method private_constant private_instance_methods
    private_method_defined? protected_instance_methods protected_method_defined? public_class_method public_constant
    public_instance_method public_instance_methods public_method_defined? refinements remove_class_variable
    remove_method set_temporary_name singleton_class? undef_method undefined_instance_methods
  ]

  class << self
    unsupported %i[constants nesting used_modules used_refinements]
  end
end

class Class
  unsupported %i[attached_object subclasses]
end

class NilClass
  unsupported %i[=~ rationalize to_c to_r]
end

class Numeric
  unsupported %i[
    % -@ abs angle arg ceil coerce conj conjugate denominator divmod floor i imag imaginary magnitude modulo numerator
    phase polar quo real real? rect rectangular round singleton_method_added to_c to_int truncate
  ]
end

class Integer
  unsupported %i[coerce denominator numerator rationalize to_r]

  class << self
    unsupported %i[try_convert]
  end
end

class Float
  unsupported %i[angle arg coerce denominator next_float numerator phase prev_float quo rationalize to_r]
end

module Math
  class << self
    unsupported %i[acosh asinh atanh erfc expm1 frexp gamma ldexp lgamma log1p]
  end
end

class Time
  unsupported %i[
    asctime ceil ctime day deconstruct_keys dst? floor friday? getgm getlocal getutc gmt? gmt_offset gmtime gmtoff
    hour isdst iso8601 localtime mday min mon monday? month round saturday? sec strftime subsec sunday? thursday? to_a
    to_r tuesday? tv_nsec tv_sec tv_usec utc utc? utc_offset wday wednesday? xmlschema yday year zone
  ]

  class << self
    unsupported %i[at gm local mktime utc]
  end
end

module Process
  class << self
    unsupported %i[
      _fork abort argv0 clock_getres daemon detach egid egid= euid euid= exec exit exit! fork getpgid getpgrp
      getpriority getrlimit getsid gid gid= groups groups= initgroups kill last_status maxgroups maxgroups= pid ppid
      setpgid setpgrp setpriority setproctitle setrlimit setsid spawn times uid uid= wait wait2 waitall waitpid
      waitpid2 warmup
    ]
  end
end

module GC
  unsupported %i[garbage_collect]

  class << self
    unsupported %i[
      auto_compact auto_compact= compact config count disable enable latest_compact_info latest_gc_info
      measure_total_time measure_total_time= stat stat_heap stress stress= total_time verify_compaction_references
      verify_internal_consistency
    ]
  end
end

class IO
  unsupported %i[
    advise autoclose= autoclose? binmode binmode? close close_on_exec= close_on_exec? close_read close_write closed?
    each each_byte each_char each_codepoint each_line eof eof? external_encoding fcntl fdatasync fsync getbyte getc
    gets internal_encoding ioctl lineno lineno= path pid pos pos= pread pwrite read read_nonblock readbyte readchar
    readline readlines readpartial reopen rewind seek set_encoding set_encoding_by_bom stat sysread sysseek syswrite
    tell timeout timeout= to_i to_io to_path ungetbyte ungetc wait wait_priority wait_readable wait_writable
    write_nonblock
  ]

  class << self
    unsupported %i[
      binread binwrite copy_stream for_fd foreach open pipe popen read readlines select sysopen try_convert write
    ]
  end
end

class Exception
  unsupported %i[backtrace backtrace_locations detailed_message set_backtrace]

  class << self
    unsupported %i[to_tty?]
  end
end

class NameError
  unsupported %i[local_variables name receiver]
end

class StopIteration
  unsupported %i[result]
end

class FrozenError
  unsupported %i[receiver]
end

class Proc
  unsupported %i[binding parameters ruby2_keywords source_location]
end

module Enumerable
  unsupported %i[chain to_set]
end

class Enumerator
  unsupported %i[+ feed last next next_values peek peek_values rewind size]

  class << self
    unsupported %i[product]
  end
end

class Array
  unsupported %i[fetch_values pack rfind sample shuffle shuffle!]

  class << self
    unsupported %i[try_convert]
  end
end

class Range
  unsupported %i[overlap? to_set]
end

class Hash
  unsupported %i[compare_by_identity compare_by_identity? deconstruct_keys rassoc]

  class << self
    unsupported %i[ruby2_keywords_hash ruby2_keywords_hash? try_convert]
  end
end

class String
  unsupported %i[
    =~ append_as_bytes b byteindex byterindex bytesplice crypt dedup dump each_codepoint each_grapheme_cluster encode
    encode! encoding force_encoding grapheme_clusters match match? oct scrub scrub! to_c to_r tr_s tr_s! undump
    unicode_normalize unicode_normalize! unicode_normalized? unpack unpack1 valid_encoding?
  ]

  class << self
    unsupported %i[try_convert]
  end
end

class Symbol
  unsupported %i[=~ casecmp casecmp? encoding intern match match? next slice]

  class << self
    unsupported %i[all_symbols]
  end
end

class Struct
  unsupported %i[deconstruct_keys]
end
