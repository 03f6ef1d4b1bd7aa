package io.tensorscope.samples;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import java.awt.image.BufferedImage;

/** A picture to classify when there is no photo: a clock on a wall, at ten past ten. */
final class ClockPicture {
  private ClockPicture() {}

  static BufferedImage draw() {
    BufferedImage picture = new BufferedImage(640, 480, BufferedImage.TYPE_INT_RGB);
    Graphics2D pen = picture.createGraphics();
    pen.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
    pen.setColor(new Color(0xc9bfa8));
    pen.fillRect(0, 0, 640, 480);
    pen.translate(320, 240);
    pen.setColor(new Color(0x5a3a22));
    pen.fillOval(-200, -200, 400, 400);
    pen.setColor(Color.WHITE);
    pen.fillOval(-178, -178, 356, 356);
    pen.setColor(Color.BLACK);
    for (int minute = 0; minute < 60; minute++) {
      boolean isHour = minute % 5 == 0;
      ray(pen, minute, isHour ? 138 : 156, 168, isHour ? 8 : 2);
    }
    ray(pen, 51, -20, 95, 11);
    ray(pen, 10, -25, 145, 7);
    pen.setColor(Color.RED);
    ray(pen, 35, -35, 150, 2);
    pen.dispose();
    return picture;
  }

  /** Draws part of the line from the centre towards a minute. */
  private static void ray(Graphics2D pen, int minute, int from, int to, float width) {
    pen.setStroke(new BasicStroke(width));
    pen.rotate(minute * Math.PI / 30);
    pen.drawLine(0, -from, 0, -to);
    pen.rotate(-minute * Math.PI / 30);
  }
}
