package io.tensorscope.internal;

import io.tensorscope.TensorMemory;
import io.tensorscope.TensorMemoryMXBean;
import java.lang.management.ManagementFactory;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.management.StandardMBean;

/** The JMX bean. It is not registered unasked: that is slow, and keeps our class loader alive. */
public final class MemoryBean implements TensorMemoryMXBean {
  private static final String NAME = "io.tensorscope:type=TensorMemory";

  /** The name under which this copy of the library is registered, or null. */
  private static ObjectName registered;

  private MemoryBean() {}

  /** Registers the bean, unless it is already. Further copies of the library are numbered. */
  public static synchronized void register() {
    for (int copy = 1; registered == null; copy++) {
      try {
        ObjectName name = new ObjectName(copy == 1 ? NAME : NAME + ",copy=" + copy);
        StandardMBean bean = new StandardMBean(new MemoryBean(), TensorMemoryMXBean.class, true);
        ManagementFactory.getPlatformMBeanServer().registerMBean(bean, name);
        registered = name;
      } catch (InstanceAlreadyExistsException taken) {
        // Another class loader's copy has that name.
      } catch (JMException failure) {
        throw new IllegalStateException("registerMBean: " + failure.getMessage(), failure);
      }
    }
  }

  /** Removes the bean, if it is registered. */
  public static synchronized void unregister() {
    try {
      if (registered != null) {
        ManagementFactory.getPlatformMBeanServer().unregisterMBean(registered);
      }
    } catch (JMException gone) {
      // Someone else has removed it.
    }
    registered = null;
  }

  @Override
  public long getUsedBytes() {
    return Usage.now().used();
  }

  @Override
  public long getPeakBytes() {
    return Usage.now().peak();
  }

  @Override
  public long getCachedBytes() {
    return Usage.now().cached();
  }

  @Override
  public long getMappedBytes() {
    return Usage.now().mapped();
  }

  @Override
  public long getSpilledBytes() {
    return Usage.now().spilled();
  }

  @Override
  public long getUnspentReservedBytes() {
    return Usage.now().reserved();
  }

  @Override
  public long getLimitBytes() {
    return Usage.now().limit();
  }

  @Override
  public void setLimitBytes(long bytes) {
    TensorMemory.setLimitBytes(bytes);
  }

  @Override
  public String getLimitSource() {
    return ReportCalls.limitOrigin();
  }

  @Override
  public String report() {
    return TensorMemory.report().toString();
  }

  @Override
  public void trim() {
    TensorMemory.trim();
  }
}
